"""Intrinsic factors: what can be measured from each picture alone."""

from typing import Any

import numpy as np
import pandas as pd

from wcst.errors import InputError

_LUMA = (299, 587, 114)  # In thousandths, so that sums are exact and equal pictures tie exactly.
_PIXELS_AT_ONCE = 1_000_000
_TOLERANCE = 12  # Of 255: how far a background pixel may stray, as it does in a JPEG.
_PLAIN_BORDER = 0.8
_FOREGROUND = ["area", "foreground_width", "foreground_height", "foreground_x", "foreground_y"]


def image_factors(images: Any) -> pd.DataFrame:
    """One row of measurements for each picture in a uint8 array (N, H, W, 3), which may lie on disk.

    Colours run from 0 to 1, and lengths are shares of the picture's side. The foreground's columns are
    missing for a picture without a plain background, and absent if no picture has one.
    """
    if not hasattr(images, "shape"):
        images = np.asarray(images)
    shape = tuple(images.shape)
    if len(shape) != 4 or shape[3] != 3 or 0 in shape[1:] or np.asarray(images[:0]).dtype != np.uint8:
        raise InputError(f"Images must be uint8 of shape (N, H, W, 3), not {images.dtype} of shape {shape}.")
    columns = ["brightness", "contrast", "red", "green", "blue", "sharpness", *_FOREGROUND]
    values = np.empty((shape[0], len(columns)))
    step = max(_PIXELS_AT_ONCE // (shape[1] * shape[2]), 1)
    for start in range(0, shape[0], step):
        planes = np.moveaxis(np.asarray(images[start : start + step]), 3, 0).astype(np.int16, order="C")
        values[start : start + step] = np.column_stack([*_tones(planes), _foreground(planes)])
    table = pd.DataFrame(values.round(12), columns=columns)
    return table if table["area"].notna().any() else table.drop(columns=_FOREGROUND)


def _tones(planes: np.ndarray) -> list[np.ndarray]:
    grey = sum(plane * np.float64(weight) for plane, weight in zip(planes, _LUMA, strict=True))
    return [
        np.mean(grey, axis=(1, 2)) / 255_000,
        np.std(grey, axis=(1, 2)) / 255_000,
        *planes.mean(axis=(2, 3)) / 255,
        _sharpness(np.asarray(grey)) / 255_000,
    ]


def _sharpness(grey: np.ndarray) -> np.ndarray:
    """The standard deviation of the Laplacian."""
    if min(grey.shape[1:]) < 3:
        return np.zeros(len(grey))
    around = grey[:, :-2, 1:-1] + grey[:, 2:, 1:-1] + grey[:, 1:-1, :-2] + grey[:, 1:-1, 2:]
    return (around - 4 * grey[:, 1:-1, 1:-1]).std(axis=(1, 2))


def _foreground(planes: np.ndarray) -> np.ndarray:
    """Area, then the bounding box's size and centre, of what differs from a border of one colour."""
    border = np.concatenate([planes[:, :, 0], planes[:, :, -1], planes[..., 0], planes[..., -1]], axis=2)
    background = np.median(border, axis=2, keepdims=True).astype(np.int16)
    plain = (np.abs(border - background) <= _TOLERANCE).all(axis=0).mean(axis=1) >= _PLAIN_BORDER
    mask = (np.abs(planes - background[..., None]) > _TOLERANCE).any(axis=0)
    (width, x), (height, y) = _extent(mask.any(axis=1)), _extent(mask.any(axis=2))
    values = np.column_stack([mask.mean(axis=(1, 2)), width, height, x, y])
    values[values[:, 0] == 0, 1:] = np.nan
    values[~plain] = np.nan
    return values


def _extent(occupied: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    side = occupied.shape[1]
    start, stop = occupied.argmax(axis=1), side - occupied[:, ::-1].argmax(axis=1)
    return (stop - start) / side, (start + stop) / (2 * side)
