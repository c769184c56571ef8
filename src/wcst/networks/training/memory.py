"""Batches that give way when a GPU's memory runs out, with the same result."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import TypeVar

import torch
from torch import Tensor

from wcst.errors import GPU_IS_FULL, InputError, is_gpu_full

Found = TypeVar("Found")


def in_batches(count: int, size: int, work: Callable[[slice], Found]) -> Iterator[Found]:
    """`work` on the rows in order, `size` at a time, or half as many after each failure."""
    start = 0
    while start < count:
        try:
            found = work(slice(start, start + size))
        except RuntimeError as error:
            if not is_gpu_full(error):
                raise
            size = min(size, count - start) // 2
            if not size:
                raise InputError(f"{GPU_IS_FULL} Not even one image fits.") from None
        else:
            start += size
            yield found


def undivided(rows: Tensor, work: Callable[[Tensor], Found]) -> Found:
    """`work` on a batch that BatchNorm must see whole. If memory runs out, activations go to the host."""
    for keeping_activations in (nullcontext, torch.autograd.graph.save_on_cpu):
        try:
            with keeping_activations():
                return work(rows)
        except RuntimeError as error:
            if not is_gpu_full(error):
                raise
    raise InputError(f"{GPU_IS_FULL} BatchNorm needs {len(rows)} images at once, unless it is `frozen`.")
