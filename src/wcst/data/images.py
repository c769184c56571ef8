"""Stores of images: an array in memory, or an HDF5 file that is read row by row."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Protocol

import h5py
import numpy as np
from PIL import Image

from wcst.files import atomic, check_format

FORMAT = 1


@dataclass(frozen=True)
class Palette:
    """A cue that is not in the stored masks: each of its values tints a mask when a batch is made."""

    cue: str
    colors: dict[str, list[int]]


class Images(Protocol):
    @property
    def palette(self) -> Palette | None: ...

    def read(self, rows: np.ndarray) -> np.ndarray:
        """uint8 pixels, N×H×W×3, or N×H×W×1 where there is a palette."""


@dataclass(frozen=True)
class ArrayImages:
    pixels: Any
    """An array, or an h5py data set, which is left on disk. Grey images may lack the last axis."""
    palette: Palette | None = None

    def read(self, rows: np.ndarray) -> np.ndarray:
        if isinstance(self.pixels, np.ndarray):
            pixels = self.pixels[rows]
        else:
            ascending, places = np.unique(rows, return_inverse=True)
            pixels = np.asarray(self.pixels[ascending])[places]
        pixels = pixels[..., None] if pixels.ndim == 3 else pixels
        return pixels.repeat(3, 3) if pixels.shape[3] == 1 and not self.palette else pixels


class StoredImages:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._open() as file:
            check_format(path, int(file.attrs["format"]), FORMAT)
            self.size = int(file.attrs["size"])
            palette = json.loads(file.attrs["palette"])
        self.palette = Palette(**palette) if palette else None

    def _open(self) -> h5py.File:
        # The one writer has finished, and locks fail on many cluster file systems.
        return h5py.File(self.path, "r", locking=False)

    def read(self, rows: np.ndarray) -> np.ndarray:
        pixels = np.empty((len(rows), self.size, self.size, 1 if self.palette else 3), np.uint8)
        with self._open() as file:
            stored = file["images"]
            for place in np.argsort(rows):
                image = stored[rows[place]]
                pixels[place] = self._unpack(image) if self.palette else image
        return pixels

    def _unpack(self, bits: np.ndarray) -> np.ndarray:
        mask = np.unpackbits(bits, axis=-1) * np.uint8(255)
        if len(mask) != self.size:
            mask = np.asarray(Image.fromarray(mask).resize((self.size, self.size), Image.Resampling.BOX))
        return mask[..., None]


class ImageWriter:
    def __init__(self, file: h5py.File) -> None:
        self._file = file
        self.count = 0

    def append(self, images: np.ndarray) -> None:
        shape = images.shape[1:]
        if "images" not in self._file:
            chunk = max(1, 8192 // images[0].nbytes)
            self._file.create_dataset(
                "images",
                (0, *shape),
                np.uint8,
                maxshape=(None, *shape),
                chunks=(chunk, *shape),
                track_times=False,
            )
        self._file["images"].resize(self.count + len(images), axis=0)
        self._file["images"][self.count :] = images
        self.count += len(images)


@contextmanager
def write_images(path: Path, size: int, palette: Palette | None = None) -> Iterator[ImageWriter]:
    """Write RGB images of the given size or, with a palette, bit-packed masks that are resized when read."""
    with atomic(path) as temporary, h5py.File(temporary, "w", locking=False) as file:
        file.attrs.update(format=FORMAT, size=size, palette=json.dumps(palette and asdict(palette)))
        yield ImageWriter(file)


def picture_id(content: bytes) -> int:
    """The same number for every copy of a picture."""
    return int.from_bytes(hashlib.sha256(content).digest()[:8]) >> 1
