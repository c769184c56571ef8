"""Working on pictures one after another, and keeping what is learned of each on disk."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any, TypeVar

import h5py
import numpy as np
from cachetools import LRUCache, cached

from wcst.auditing.inputs.picture import Gallery

Item = TypeVar("Item")
Done = TypeVar("Done")
_AHEAD_FOR_A_THREAD = 8
_REMEMBERED_BYTES = 500 << 20


def mapped_ahead(work: Callable[[Item], Done], items: Iterable[Item], threads: int) -> Iterator[Done]:
    """`work` on each item, in order. Several threads stay a few items ahead of whoever takes the results."""
    if threads == 1:
        yield from map(work, items)
        return
    ahead: deque[Future[Done]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            ahead.append(pool.submit(work, item))
            if len(ahead) > _AHEAD_FOR_A_THREAD * threads:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)


def remembering(gallery: Gallery) -> Gallery:
    """Edits use an image many times, and decoding it can take longer than the model does."""
    cache: Any = LRUCache(_REMEMBERED_BYTES, getsizeof=lambda picture: 2 * picture.pixels.nbytes + 2000)
    return cached(cache, key=int, lock=Lock())(gallery)


class Rows:
    """Arrays with a row for each picture, by name. They lie on disk, so that memory does not grow."""

    def __init__(self, file: h5py.File, count: int) -> None:
        self._file, self._count = file, count
        self._arrays: dict[str, h5py.Dataset] = {}

    def __getitem__(self, name: str) -> Any:
        return self._arrays[name]

    def __contains__(self, name: str) -> bool:
        return name in self._arrays

    def put(self, rows: list[int], **arrays: np.ndarray) -> None:
        place = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows
        for name, values in arrays.items():
            if name not in self._arrays:
                shape = (self._count, *values.shape[1:])
                self._arrays[name] = self._file.create_dataset(name, shape, values.dtype, fillvalue=0)
            self._arrays[name][place] = values


@contextmanager
def temporary_rows(count: int) -> Iterator[Rows]:
    with TemporaryDirectory() as folder, h5py.File(Path(folder, "rows.h5"), "w", locking=False) as file:
        yield Rows(file, count)
