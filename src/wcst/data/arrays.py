"""The user's own images as arrays in an HDF5 or npz file, beside arrays of labels. None is loaded whole."""

import math
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from PIL import Image

from wcst.data.dataset import write_cues
from wcst.data.images import picture_id, write_images
from wcst.data.npy import npy_header
from wcst.data.own import Listed, TableLayout, as_written, described_rows
from wcst.data.photos import Skipped
from wcst.data.split_column import part_named
from wcst.errors import InputError
from wcst.progress import Progress
from wcst.spreadsheet import Written

_BYTES_AT_ONCE = 32 << 20
_MOST_COLUMNS = 100
_PART_WORDS = re.compile(r"(?i)[_/ -]*(train(ing)?|test(ing)?|val(id(ation)?)?)(set)?(?![a-z])[_/ -]*")


@dataclass(frozen=True)
class _Array:
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype

    @property
    def holds_images(self) -> bool:
        return len(self.shape) in (3, 4) and sorted(self.shape[1:])[-2] > 4

    @property
    def holds_labels(self) -> bool:
        return len(self.shape) == 1 or (len(self.shape) == 2 and self.shape[1] <= _MOST_COLUMNS)


class ArrayFile:
    """Arrays whose names say train, val or test are the parts of a split. `chosen` names those of images."""

    def __init__(self, path: Path, chosen: str | None = None) -> None:
        self.path = path
        with self._reading():
            self._is_npz = not h5py.is_hdf5(path)
            self._arrays = self._npz_arrays() if self._is_npz else self._hdf5_arrays()
        self._images = [
            each
            for each in self._arrays
            if each.holds_images and chosen in (None, each.name, _stem(each.name))
        ]
        if len({_stem(each.name) for each in self._images}) != 1:
            held = ", ".join(f"{each.name} {each.shape}" for each in self._arrays[:12])
            raise InputError(
                f"{path} holds {held or 'no array'}. Name the one of images with --image-column."
            )
        for each in self._images:
            if each.dtype != np.uint8 or (
                len(each.shape) == 4 and not {1, 3} & {each.shape[1], each.shape[3]}
            ):
                raise InputError(
                    f"{path}: {each.name} is {each.dtype} of shape {each.shape}. Save the images as uint8 "
                    "from 0 to 255, N×H×W×3, N×3×H×W or N×H×W."
                )

    def table(self) -> Written:
        """A row for each image: its place as `image`, a column for each of its labels, and any `split`."""
        parts = []
        for images in self._images:
            part, count = part_named(images.name), images.shape[0]
            columns = {"image": [f"{images.name}[{place}]" for place in range(count)]}
            for each in self._arrays:
                if each.holds_labels and each.shape[0] == count and part_named(each.name) == part:
                    columns |= _columns(_stem(each.name) or "labels", np.concatenate([*self._blocks(each)]))
            if len(columns) == 1:
                raise InputError(
                    f"{self.path} has no array with a label for each of the {count:,} {images.name}. Add one."
                )
            parts.append(pd.DataFrame(columns).assign(split=part))
        return as_written(pd.concat(parts, ignore_index=True), self.path, [])

    def images(self) -> Iterator[tuple[str, np.ndarray]]:
        """Each one's place, and its pixels as H×W×3."""
        progress, count, brightest = Progress("images", sum(each.shape[0] for each in self._images)), 0, 0
        for array in self._images:
            for place, image in enumerate(image for block in self._blocks(array) for image in block):
                progress.at(count := count + 1)
                brightest = brightest if brightest > 1 else image.max()
                image = np.atleast_3d(image)
                image = image if image.shape[2] in (1, 3) else np.moveaxis(image, 0, 2)
                yield f"{array.name}[{place}]", image.repeat(3 // image.shape[2], 2)
        if brightest <= 1:
            raise InputError(f"{self.path}: no pixel is above 1, so all would look black. Scale them to 255.")

    def _blocks(self, array: _Array) -> Iterator[np.ndarray]:
        row_bytes = math.prod(array.shape[1:]) * array.dtype.itemsize
        step = max(_BYTES_AT_ONCE // max(row_bytes, 1), 1)
        with self._reading():
            if not self._is_npz:
                with h5py.File(self.path, "r", locking=False) as file:
                    yield from (
                        file[array.name][start : start + step] for start in range(0, array.shape[0], step)
                    )
                return
            with zipfile.ZipFile(self.path) as archive, archive.open(f"{array.name}.npy") as member:
                if is_fortran := npy_header(member)[1]:
                    if array.holds_images:
                        raise InputError(
                            f"{self.path}: {array.name} is in Fortran order. Save it in C order."
                        )
                    step = array.shape[0]
                while content := member.read(step * row_bytes):
                    yield np.frombuffer(content, array.dtype).reshape(
                        -1, *array.shape[1:], order="F" if is_fortran else "C"
                    )

    def _npz_arrays(self) -> list[_Array]:
        """Without those of Python objects, which only running their code could read."""
        arrays = []
        with zipfile.ZipFile(self.path) as archive:
            for name in (name for name in archive.namelist() if name.endswith(".npy")):
                with archive.open(name) as member:
                    shape, _, dtype = npy_header(member)
                arrays.append(_Array(name.removesuffix(".npy"), shape, dtype))
        return [each for each in arrays if not each.dtype.hasobject]

    def _hdf5_arrays(self) -> list[_Array]:
        arrays = []

        def note(name: str, held: Any) -> None:
            if isinstance(held, h5py.Dataset):
                arrays.append(_Array(name, held.shape or (), held.dtype))

        with h5py.File(self.path, "r", locking=False) as file:
            file.visititems(note)
        return arrays

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{self.path} is no whole HDF5 or npz file ({error}). Copy or save it again."
            ) from None


def _stem(name: str) -> str:
    return _PART_WORDS.sub("", name) if part_named(name) else name


def _columns(name: str, values: np.ndarray) -> dict[str, Any]:
    """The columns of an array with several are numbered from 0."""
    values = values.reshape(len(values), -1)
    if values.dtype.kind in "SO":
        values = np.strings.decode(values.astype("S"), "utf-8", "replace")
    return {
        name if values.shape[1] == 1 else f"{name}_{place}": column for place, column in enumerate(values.T)
    }


def list_arrays(written: Written, layout: TableLayout) -> Listed:
    rows, scales, reasons = described_rows(written, layout, "image")
    rows["source"] = written.text["image"]
    skipped = [
        Skipped(source, reason) for source, reason in zip(rows["source"], reasons, strict=True) if reason
    ]
    return Listed(rows[reasons == ""], {}, skipped, "image", scales)


def pixels_id(image: np.ndarray) -> int:
    return picture_id(f"{image.shape}".encode() + image.tobytes())


def prepare_arrays(path: Path, layout: TableLayout, folder: Path, size: int) -> None:
    """Store each distinct image once."""
    file = ArrayFile(path, layout.image_column)
    listed = list_arrays(file.table(), layout)
    wanted, pictures, stored = set(listed.rows["source"]), dict[str, int](), dict[int, int]()
    with write_images(folder / "images.h5", size) as writer:
        for source, image in file.images():
            if source in wanted and pictures.setdefault(source, pixels_id(image)) not in stored:
                stored[pictures[source]] = writer.count
                writer.append(
                    np.asarray(Image.fromarray(image).resize((size, size), Image.Resampling.BILINEAR))[None]
                )
    if not stored:
        raise InputError(f"{path}: no image has a value for every cue. Check the cues' columns.")
    picture = listed.rows["source"].map(pictures)
    table = listed.rows.assign(row=picture.map(stored), picture=picture)
    first = ["source", "row", "picture"]
    write_cues(folder, table[[*first, *table.columns.drop(first)]], listed.skipped)
