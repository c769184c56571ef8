"""Single pictures by their row, as pixels that can be edited and then given back to the model."""

import base64
import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from wcst.auditing.pictures.depth import BLACK, WHITE, has_own_range
from wcst.data.decode import UnreadableImage, is_deep, open_picture, open_unscaled
from wcst.errors import InputError

_THUMBNAIL_SIDE = 128


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray
    """Height × width × channels, where 0 is black and 255 is white. They need not be whole numbers."""
    restore: Callable[[np.ndarray], Any]
    """Turns such pixels back into the form that the picture came in: a PIL image, or a tensor."""

    def restored(self) -> Any:
        return self.restore(self.pixels)

    def with_pixels(self, pixels: np.ndarray) -> "Picture":
        return replace(self, pixels=pixels)

    def rgb(self) -> Image.Image:
        return _as_image(with_channels(self.pixels, 3))

    def thumbnail(self, padded: bool = True) -> str:
        """A small copy as base64 JPEG, in a white square if it is `padded`."""
        size = (_THUMBNAIL_SIDE, _THUMBNAIL_SIDE)
        small = (
            ImageOps.pad(self.rgb(), size, color="white") if padded else ImageOps.contain(self.rgb(), size)
        )
        content = io.BytesIO()
        small.save(content, "JPEG", quality=95)
        return base64.b64encode(content.getvalue()).decode()


Gallery = Callable[[int], Picture]
"""Gives the picture of a row."""


def file_gallery(listed: pd.DataFrame, folder: Path) -> Gallery:
    """The pictures that a listing's rows name, opened as the audited model gets them."""
    files = listed["file"].tolist()
    unscaled = has_own_range(listed)

    def picture_of(row: int) -> Picture:
        try:
            content = (folder / files[row]).read_bytes()
            image = open_unscaled(content) if unscaled else open_picture(content)
        except (UnreadableImage, OSError) as error:
            raise InputError(f"{folder / files[row]} can no longer be read ({error}). Run again.") from None
        values = np.asarray(image)
        if not is_deep(image.mode):
            return Picture(values, _as_image)
        black = float(listed[BLACK].iloc[0])
        step = (float(listed[WHITE].iloc[0]) - black) / 255 or 1.0
        pixels = (np.nan_to_num(values[..., None].astype(np.float32), posinf=0, neginf=0) - black) / step
        return Picture(pixels, partial(_as_deep_image, black=black, step=step, kind=values.dtype))

    return picture_of


def eight_bits(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.dtype == np.uint8 else pixels.round().clip(0, 255).astype(np.uint8)


def with_channels(pixels: np.ndarray, channels: int) -> np.ndarray:
    """The pixels themselves if they have so many channels, and otherwise their grey in each."""
    if pixels.shape[2] == channels:
        return pixels
    return pixels.mean(2, keepdims=True, dtype=np.float32).repeat(channels, 2)


def _as_image(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(eight_bits(pixels))


def _as_deep_image(pixels: np.ndarray, black: float, step: float, kind: np.dtype) -> Image.Image:
    values = pixels[..., 0].astype(np.float64) * step + black
    if kind.kind != "f":
        values = values.round().clip(np.iinfo(kind).min, np.iinfo(kind).max)
    return Image.fromarray(values.astype(kind))
