"""Streaming dSprites from its npz or hdf5 file, whole or a subset. The pickled `metadata` is never read."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

from wcst.data.npy import npy_header
from wcst.errors import InputError

_BATCH = 4096
_LATENT_SIZES = np.array([1, 3, 6, 40, 32, 32])


def read_dsprites(path: Path) -> tuple[np.ndarray, Iterator[np.ndarray]]:
    """`latents_classes`, and the masks in batches."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name dSprites' .npz or .hdf5 file.")
    with _as_input_error(path):
        hdf5 = h5py.is_hdf5(path)
        latents = _hdf5_latents(path) if hdf5 else _npz_latents(path)
    if latents.ndim != 2 or latents.shape[1] != 6 or not len(latents):
        raise InputError(f"{path}: latents_classes must be N×6, not {latents.shape}.")
    wrong = ((latents < 0) | (latents >= _LATENT_SIZES) | (latents != latents // 1)).any(axis=1)
    if wrong.any():
        raise InputError(f"{path}: row {wrong.argmax()} of latents_classes is outside dSprites' classes.")
    return latents.astype(np.int64), (_hdf5_masks if hdf5 else _npz_masks)(path, len(latents))


@contextmanager
def _as_input_error(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{path} is not dSprites: it needs the arrays imgs and latents_classes.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError) as error:
        raise InputError(
            f"{path} is cut off, or is no npz or hdf5 file ({error}). Copy or download it again."
        ) from error


def _check_masks(path: Path, shape: tuple[int, ...], count: int) -> None:
    if shape != (count, 64, 64):
        raise InputError(f"{path}: imgs must be {count}×64×64 to match latents_classes, not {shape}.")


def _npz_latents(path: Path) -> np.ndarray:
    with zipfile.ZipFile(path) as archive, archive.open("latents_classes.npy") as file:
        return np.lib.format.read_array(file, allow_pickle=False)


def _npz_masks(path: Path, count: int) -> Iterator[np.ndarray]:
    with _as_input_error(path), zipfile.ZipFile(path) as archive, archive.open("imgs.npy") as file:
        shape, fortran_order, dtype = npy_header(file)
        _check_masks(path, shape, count)
        if fortran_order:
            raise InputError(f"{path}: imgs is in Fortran order. Save numpy.ascontiguousarray(imgs).")
        for start in range(0, count, _BATCH):
            rows = min(_BATCH, count - start)
            yield np.frombuffer(file.read(rows * 64 * 64 * dtype.itemsize), dtype).reshape(rows, 64, 64)


def _hdf5_latents(path: Path) -> np.ndarray:
    with h5py.File(path, "r", locking=False) as file:
        return file["latents/classes" if "latents/classes" in file else "latents_classes"][:]


def _hdf5_masks(path: Path, count: int) -> Iterator[np.ndarray]:
    with _as_input_error(path), h5py.File(path, "r", locking=False) as file:
        masks = file["imgs"]
        _check_masks(path, masks.shape, count)
        # Read whole chunks where they fit, or each is decompressed many times.
        step = min(max(_BATCH, masks.chunks[0] if masks.chunks else 0), 8 * _BATCH)
        for start in range(0, count, step):
            yield masks[start : start + step]
