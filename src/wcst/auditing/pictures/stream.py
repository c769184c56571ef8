"""Reading pictures one after another, and keeping what is learned of each on disk."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import h5py
import numpy as np
from PIL import Image

from wcst.data.decode import UnreadableImage, id_of_pixels, open_picture
from wcst.errors import InputError
from wcst.files import atomic, check_format
from wcst.progress import Progress

FORMAT = 1
Decode = Callable[[bytes], Image.Image]
Item = TypeVar("Item")
Done = TypeVar("Done")
_AHEAD_FOR_A_THREAD = 8


class Read(NamedTuple):
    row: int
    picture: int
    """Equal for copies."""
    value: Any


def read_pictures(
    files: Iterable[Any],
    folder: Path,
    use: Callable[[Image.Image], Any],
    threads: int = 1,
    decode: Decode = open_picture,
) -> Iterator[Read]:
    """`use` of each picture that can be read, in order. Only a few are in memory at once."""

    def read(numbered: tuple[int, str]) -> Read | None:
        row, file = numbered
        try:
            image = decode((folder / file).read_bytes())
        except (UnreadableImage, OSError):
            return None
        return Read(row, id_of_pixels(image), use(image))

    return filter(None, mapped_ahead(read, enumerate(files), threads))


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


class Rows:
    """An HDF5 file whose arrays have a row for each picture. `read` marks the rows that were filled."""

    def __init__(self, file: h5py.File, count: int) -> None:
        self.file, self._count, self._progress = file, count, Progress("pictures", count)

    def put(self, rows: list[int], **arrays: np.ndarray) -> None:
        place = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows
        for name, values in {**arrays, "read": np.ones(len(rows), bool)}.items():
            if name not in self.file:
                shape = (self._count, *values.shape[1:])
                self.file.create_dataset(name, shape, values.dtype, fillvalue=0, track_times=False)
            self.file[name][place] = values
        self._progress.at(rows[-1] + 1)


@contextmanager
def write_rows(path: Path, count: int, folder: Path) -> Iterator[Rows]:
    with atomic(path) as temporary, h5py.File(temporary, "w", locking=False) as file:
        file.attrs["format"] = FORMAT
        yield Rows(file, count)
        if "read" not in file:
            raise InputError(f"None of the {count:,} pictures in {folder} can be read. Check --images.")


def open_rows(path: Path) -> h5py.File:
    file = h5py.File(path, "r", locking=False)
    check_format(path, int(file.attrs["format"]), FORMAT)
    return file
