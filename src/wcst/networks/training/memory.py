"""Batches that give way when a GPU's memory runs out, with the same result."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

import torch
from torch import Tensor

from wcst.errors import GPU_IS_FULL, InputError

Found = TypeVar("Found")


def in_batches(count: int, size: int, work: Callable[[slice], Found]) -> Iterator[Found]:
    """`work` on the rows in order, `size` at a time, or half as many after each failure."""
    start = 0
    while start < count:
        try:
            found = work(slice(start, start + size))
        except torch.OutOfMemoryError:
            size = min(size, count - start) // 2
            if not size:
                raise InputError(f"{GPU_IS_FULL} Not even one picture fits.") from None
        else:
            start += size
            yield found


def undivided(rows: Tensor, work: Callable[[Tensor], Found]) -> Found:
    """`work` on a batch that BatchNorm must see whole. If memory runs out, activations go to the host."""
    with suppress(torch.OutOfMemoryError):
        return work(rows)
    with suppress(torch.OutOfMemoryError), torch.autograd.graph.save_on_cpu():
        return work(rows)
    raise InputError(f"{GPU_IS_FULL} BatchNorm needs {len(rows)} pictures at once, unless it is `frozen`.")
