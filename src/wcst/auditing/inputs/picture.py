"""One image, as pixels that can be edited and then given back to the model."""

import base64
import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, ImageOps

_THUMBNAIL_SIDE = 128


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray
    """Height × width × channels, where 0 is black and 255 is white. They need not be whole numbers."""
    restore: Callable[[np.ndarray], Any]
    """Turns such pixels back into the form that the picture came in: a PIL image, or a tensor."""
    original: Any = None
    """The picture in that form, unless it has been edited."""

    def restored(self) -> Any:
        return self.restore(self.pixels) if self.original is None else self.original

    def with_pixels(self, pixels: np.ndarray) -> "Picture":
        return Picture(pixels, self.restore)

    def rgb(self) -> Image.Image:
        return as_image(with_channels(self.pixels, 3))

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


def eight_bits(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.dtype == np.uint8 else pixels.round().clip(0, 255).astype(np.uint8)


def with_channels(pixels: np.ndarray, channels: int) -> np.ndarray:
    """The pixels themselves if they have so many channels, and otherwise their grey in each."""
    if pixels.shape[2] == channels:
        return pixels
    return pixels.mean(2, keepdims=True, dtype=np.float32).repeat(channels, 2)


def as_image(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(eight_bits(pixels))
