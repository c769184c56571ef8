"""One image, as pixels that can be edited and then given back to the model."""

import base64
import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL import Image, ImageOps

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the image's width and height."""
_THUMBNAIL_SIDE = 128


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray
    """Height × width × channels, where 0 is black and 255 is white. They need not be whole numbers."""
    restore: Callable[[np.ndarray], Any]
    """Turns such pixels back into the form that the picture came in: a PIL image, or a tensor."""
    original: Any = None
    """The picture in that form, unless it has been edited."""
    subject: Any = None
    """Height × width: true where the user says that the true evidence lies. None if they have not said."""

    def restored(self) -> Any:
        return self.restore(self.pixels) if self.original is None else self.original

    def with_pixels(self, pixels: np.ndarray) -> "Picture":
        return replace(self, pixels=pixels, original=None)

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


def fitted(donor: Picture, picture: Picture) -> Picture:
    """The donor, stretched to the picture's size."""
    height, width, channels = picture.pixels.shape
    pixels = with_channels(donor.pixels, channels)
    if pixels.shape[:2] != (height, width):
        planes = (Image.fromarray(np.ascontiguousarray(plane)) for plane in np.moveaxis(pixels, 2, 0))
        pixels = np.dstack(
            [np.asarray(plane.resize((width, height), Image.Resampling.BILINEAR)) for plane in planes]
        )
    subject = None if donor.subject is None else stretched(donor.subject, height, width)
    return Picture(pixels, picture.restore, subject=subject)


def stretched(mask: np.ndarray, height: int, width: int) -> np.ndarray:
    if mask.shape == (height, width):
        return mask
    return np.asarray(Image.fromarray(mask).resize((width, height), Image.Resampling.NEAREST))


def inside(box: Box, height: int, width: int) -> np.ndarray:
    left, top, right, bottom = box
    mask = np.zeros((height, width), bool)
    mask[round(top * height) : round(bottom * height), round(left * width) : round(right * width)] = True
    return mask
