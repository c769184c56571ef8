import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from wcst.data.decode import UnreadableImage, decode_image, open_picture


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def noise(height=16, width=16):
    return np.random.default_rng(0).integers(0, 256, (height, width, 3), dtype=np.uint8)


def test_an_image_of_the_right_size_comes_back_unchanged():
    assert np.array_equal(decode_image(saved(Image.fromarray(noise())), 16), noise())


@pytest.mark.parametrize(
    ("mode", "format"), [("RGB", "JPEG"), ("CMYK", "JPEG"), ("P", "PNG"), ("RGBA", "PNG"), ("RGB", "BMP")]
)
@pytest.mark.parametrize("shape", [(1, 1), (333, 70)])
def test_colour_survives_every_mode_and_size(mode, format, shape):
    pixels = decode_image(saved(Image.new("RGB", shape, (204, 102, 51)).convert(mode), format), 8)
    assert pixels.shape == (8, 8, 3) and pixels.dtype == np.uint8
    assert np.abs(pixels.astype(int) - (204, 102, 51)).max() <= 3


def test_sixteen_bits_are_scaled_and_not_clipped():
    grey = np.array([[0, 257], [32896, 65535]], dtype=np.uint16)
    assert decode_image(saved(Image.fromarray(grey)), 2)[..., 1].tolist() == [[0, 1], [128, 255]]


@pytest.mark.parametrize(("mode", "colour"), [("RGBA", (200, 200, 200, 128)), ("LA", (200, 128))])
def test_alpha_is_laid_on_black(mode, colour):
    assert (decode_image(saved(Image.new(mode, (4, 4), colour)), 4) == 100).all()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_as_a_viewer_would(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = saved(Image.fromarray(noise()), "JPEG", exif=exif)
    assert np.array_equal(decode_image(content, 16), ImageOps.exif_transpose(Image.open(io.BytesIO(content))))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_a_picture_opens_upright_at_its_own_size(format):
    exif = Image.Exif()
    exif[0x0112] = 6
    picture = open_picture(saved(Image.fromarray(noise(8, 24)).convert("L"), format, exif=exif))
    assert (picture.size, picture.mode) == ((8, 24), "RGB")


def chunk(kind, data, damaged=False):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data) ^ damaged)


LARGE = zlib.compress(bytes(3_000_000))
METADATA = {
    "large profile": chunk(b"iCCP", b"name\0\0" + LARGE),
    "large text": chunk(b"zTXt", b"name\0\0" + LARGE),
    "large xmp": chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + LARGE),
    "broken exif": chunk(b"eXIf", b"MM\0*\xff"),
}


@pytest.mark.parametrize("fault", METADATA)
@pytest.mark.parametrize("place", [33, -12], ids=["before the pixels", "after them"])
def test_a_png_is_read_with_large_metadata_or_broken_exif(fault, place):
    content = saved(Image.fromarray(noise()))
    assert np.array_equal(decode_image(content[:place] + METADATA[fault] + content[place:], 16), noise())


def test_a_png_whose_header_is_damaged_is_refused_with_a_reason():
    content = saved(Image.fromarray(noise()))
    with pytest.raises(UnreadableImage, match="header is damaged"):
        decode_image(content[:33] + chunk(b"tEXt", b"name\0text", damaged=True) + content[33:], 16)


@pytest.mark.parametrize(("marker", "data"), [(0xE1, b"Exif\0\0II*\0\xff"), (0xE2, b"MPF\0x")])
def test_a_jpeg_is_read_with_a_camera_s_broken_metadata(marker, data):
    content = saved(Image.fromarray(noise()), "JPEG")
    segment = struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data
    assert np.array_equal(decode_image(content[:2] + segment + content[2:], 16), decode_image(content, 16))


def test_a_large_jpeg_looks_as_if_it_were_decoded_in_full():
    content = saved(Image.fromarray(noise()).resize((1003, 757), Image.Resampling.BICUBIC), "JPEG")
    full = Image.open(io.BytesIO(content)).resize((32, 32), Image.Resampling.BILINEAR)
    assert np.abs(decode_image(content, 32).astype(int) - full).mean() < 2


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_a_truncated_file_is_refused(format):
    content = saved(Image.fromarray(noise(64, 64)), format)
    with pytest.raises(UnreadableImage, match="cut short"):
        decode_image(content[: len(content) // 2], 8)


@pytest.mark.parametrize(("content", "reason"), [(b"", "empty"), (b"<html>", "not a JPEG or PNG")])
def test_other_files_are_refused_with_a_reason(content, reason):
    with pytest.raises(UnreadableImage, match=reason):
        decode_image(content, 8)


@pytest.mark.parametrize("side", [10_000, 50_000])
def test_a_huge_image_is_refused_from_its_header(side):
    content = saved(Image.new("L", (1, 1)))
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    with pytest.raises(UnreadableImage, match="80,000,000 pixels"):
        decode_image(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:], 8)
