"""One image file's bytes to RGB pixels, whatever way it was saved."""

import io
import struct
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import ExifTags, Image, ImageOps, PngImagePlugin, UnidentifiedImageError

from wcst.data.images import picture_id
from wcst.errors import InputError

MAX_PIXELS = 80_000_000
BACKGROUND = (0, 0, 0)
WHITE_OF_16_BITS = 65535

# Pillow hands the first to Ghostscript, which runs it as a program, and only recognises the others.
_NOT_READ = ("EPS", "BUFR", "GRIB", "HDF5", "MPEG", "WMF")
# Pillow's readers report a damaged file in all of these ways.
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, LookupError, TypeError, RuntimeError, struct.error)
_TOO_LARGE = f"it has more than {MAX_PIXELS:,} pixels; shrink it first"

# Pillow refuses a PNG whose colour profile or text unpacks to over 1 MB, as those of photo editors can.
PngImagePlugin.MAX_TEXT_CHUNK = max(PngImagePlugin.MAX_TEXT_CHUNK, PngImagePlugin.MAX_TEXT_MEMORY)


class UnreadableImage(InputError):
    """The message gives the reason only: the caller knows the file's name."""


def _formats() -> tuple[str, ...]:
    """Asked anew each time, since the user's code may register a plugin."""
    Image.init()
    return tuple(name for name in Image.ID if name not in _NOT_READ)


def has_picture_ending(name: str) -> bool:
    return Image.registered_extensions().get(name[name.rfind(".") :].lower()) in (*_formats(), "MPO")


def picture_mode(file: Path) -> str | None:
    """Pillow's mode, from the file's header alone. None if it is no picture."""
    with (
        suppress(Image.DecompressionBombError, *_DAMAGE),
        warnings.catch_warnings(action="ignore"),
        Image.open(file, formats=_formats()) as image,
    ):
        return image.mode
    return None


def is_deep(mode: str) -> bool:
    """Whether a pixel is one number of more than 8 bits."""
    return mode.startswith("I") or mode == "F"


def decode_image(content: bytes, size: int) -> np.ndarray:
    """The whole picture, upright and stretched to uint8 (size, size, 3). Transparent parts are black."""
    return np.array(_read(content, _flatten, size))


def copy_id(content: bytes) -> int:
    """The same number for all files that show the same pixels, whatever their format and their metadata."""
    image = _read(content, lambda image: _flatten(image).convert("RGB"), None)
    return picture_id(f"{image.mode} {image.size}".encode() + image.tobytes())


def open_picture(content: bytes, span: tuple[float, float] | None = None) -> Image.Image:
    """The whole picture at its own size, upright, and RGB as Pillow's `convert` makes it.

    More than 8 bits are scaled from `span`, which is black and white, or else from the range of 16 bits.
    """
    return _read(content, partial(_as_pillow_converts, span=span), None)


def open_unscaled(content: bytes) -> Image.Image:
    """The same, but a picture of more than 8 bits keeps its mode and its values."""
    return _read(content, lambda image: image.copy() if is_deep(image.mode) else image.convert("RGB"), None)


def open_mask(content: bytes) -> np.ndarray:
    """Height × width, true where a mask marks something: where it is opaque if it is a cut-out, and else
    where it is not 0. In a JPEG, which blurs, that is where it is nearer to its brightest value."""

    def marked(image: Image.Image) -> Image.Image:
        opaque = np.asarray(image.convert("RGBA"))[..., 3] > 127 if image.has_transparency_data else None
        if opaque is not None and not opaque.all():
            return Image.fromarray(opaque)
        values = np.asarray(image if len(image.getbands()) == 1 else image.convert("RGB"))
        values = np.atleast_3d(values).max(2)
        return Image.fromarray(values > (max(values.max() / 2, 16) if image.format == "JPEG" else 0))

    return np.asarray(_read(content, marked, None))


def file_factors(files: Iterable[Path]) -> pd.DataFrame:
    """What each image file's header tells, which can give away where it came from."""
    rows = []
    for file in files:
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=_formats()) as image:
            width, height = image.size
            with suppress(*_DAMAGE):
                if image.getexif().get(ExifTags.Base.Orientation, 1) > 4:  # It is stored on its side.
                    width, height = height, width
            rows.append((width, height, width / height, image.format, file.stat().st_size / (width * height)))
    return pd.DataFrame(rows, columns=["width", "height", "aspect_ratio", "format", "bytes_per_pixel"])


def _read(content: bytes, convert: Callable[[Image.Image], Image.Image], size: int | None) -> Image.Image:
    if not content:
        raise UnreadableImage("the file is empty")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"PIL\.")
            return _decode(content, convert, size)
    except UnreadableImage:
        raise
    except Image.DecompressionBombError:
        raise UnreadableImage(_TOO_LARGE) from None
    except UnidentifiedImageError:
        raise UnreadableImage(
            "it is not a JPEG or PNG, nor another image that Pillow reads, or its header is damaged"
        ) from None
    except _DAMAGE as error:
        raise UnreadableImage(f"it is cut short or damaged ({error})") from None


def _decode(content: bytes, convert: Callable[[Image.Image], Image.Image], size: int | None) -> Image.Image:
    with Image.open(io.BytesIO(content), formats=_formats()) as image:
        if image.width * image.height > MAX_PIXELS:
            raise UnreadableImage(_TOO_LARGE)
        # A JPEG can be shrunk as it is decoded. Stopping at twice the size leaves the look to the filter.
        drafted = size and image.draft(None, (2 * size, 2 * size))
        image.load()
        picture = convert(image)
        if size:
            box = drafted[1] if drafted else None
            picture = picture.resize((size, size), Image.Resampling.BILINEAR, box=box, reducing_gap=3.0)
            picture = picture.convert("RGB")
        picture.info = {}
        with suppress(*_DAMAGE):  # Only this tag is passed on, so damage to others does no harm.
            picture.getexif()[ExifTags.Base.Orientation] = image.getexif()[ExifTags.Base.Orientation]
            ImageOps.exif_transpose(picture, in_place=True)
    return picture


def _flatten(image: Image.Image) -> Image.Image:
    """An opaque 8-bit image, grey or RGB."""
    if is_deep(image.mode):
        grey = _from_16_bits(image)
        if isinstance(clear_value := image.info.get("transparency"), int):
            grey[np.asarray(image) == clear_value] = BACKGROUND[0]
        return Image.fromarray(grey)
    if image.has_transparency_data:
        flat, clear = Image.new("RGB", image.size, BACKGROUND), image.convert("RGBA")
        flat.paste(clear, mask=clear)
        return flat
    return image if image.mode in ("L", "RGB") else image.convert("RGB")


def _as_pillow_converts(image: Image.Image, span: tuple[float, float] | None) -> Image.Image:
    if not is_deep(image.mode):
        return image.convert("RGB")
    if span is None:
        return Image.fromarray(_from_16_bits(image)).convert("RGB")
    grey = np.interp(np.nan_to_num(np.asarray(image)), span, (0, 255)).round().astype(np.uint8)
    return Image.fromarray(grey).convert("RGB")


def _from_16_bits(image: Image.Image) -> np.ndarray:
    # Pillow's own conversion clips at 255. One scale for every file keeps brightness comparable.
    values = np.asarray(image)
    if image.mode == "F" or values.min() < 0 or values.max() > WHITE_OF_16_BITS:
        raise UnreadableImage("its pixels have no standard range; save it as an 8- or 16-bit PNG")
    return ((np.arange(WHITE_OF_16_BITS + 1) + 128) // 257).astype(np.uint8)[values]
