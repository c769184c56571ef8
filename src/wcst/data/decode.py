"""One image file's bytes to a square RGB array, whatever way it was saved."""

import io
import struct
import warnings

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from wcst.errors import InputError

MAX_PIXELS = 80_000_000
BACKGROUND = (0, 0, 0)

_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP")
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# Pillow's readers report a damaged file in all of these ways.
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, IndexError, TypeError, struct.error)
_TOO_LARGE = f"it has more than {MAX_PIXELS:,} pixels; shrink it first"


class UnreadableImage(InputError):
    """The message gives the reason only: the caller knows the file's name."""


def decode_image(content: bytes, size: int) -> np.ndarray:
    """The whole picture, upright and stretched to uint8 (size, size, 3). Transparent parts are black."""
    if not content:
        raise UnreadableImage("the file is empty")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"PIL\.")
            return _decode(content, size)
    except UnreadableImage:
        raise
    except Image.DecompressionBombError:
        raise UnreadableImage(_TOO_LARGE) from None
    except UnidentifiedImageError:
        raise UnreadableImage("it is not a JPEG or PNG image, or its header is damaged") from None
    except _DAMAGE as error:
        raise UnreadableImage(f"it is cut short or damaged ({error})") from None


def _decode(content: bytes, size: int) -> np.ndarray:
    with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
        if image.width * image.height > MAX_PIXELS:
            raise UnreadableImage(_TOO_LARGE)
        # A JPEG can be shrunk as it is decoded. Stopping at twice the size leaves the look to the filter.
        drafted = image.draft(None, (2 * size, 2 * size))
        image.load()
        turn = _upright(image)
        square = _flatten(image).resize(
            (size, size), Image.Resampling.BILINEAR, box=drafted[1] if drafted else None, reducing_gap=3.0
        )
    if turn is not None:
        square = square.transpose(turn)
    return np.array(square.convert("RGB"))


def _upright(image: Image.Image) -> Image.Transpose | None:
    try:
        return _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except _DAMAGE:
        return None  # Damaged metadata is no reason to lose the pixels.


def _flatten(image: Image.Image) -> Image.Image:
    """An opaque 8-bit image, grey or RGB."""
    if image.mode.startswith("I") or image.mode == "F":
        return _from_16_bits(image)
    if image.has_transparency_data:
        flat, clear = Image.new("RGB", image.size, BACKGROUND), image.convert("RGBA")
        flat.paste(clear, mask=clear)
        return flat
    return image if image.mode in ("L", "RGB") else image.convert("RGB")


def _from_16_bits(image: Image.Image) -> Image.Image:
    # Pillow's own conversion clips at 255. One scale for every file keeps brightness comparable.
    values = np.asarray(image)
    if image.mode == "F" or values.min() < 0 or values.max() > 65535:
        raise UnreadableImage("its pixels have no standard range; save it as an 8- or 16-bit PNG")
    grey = ((np.arange(65536) + 128) // 257).astype(np.uint8)[values]
    if isinstance(clear := image.info.get("transparency"), int):
        grey[values == clear] = BACKGROUND[0]
    return Image.fromarray(grey)
