"""An embedding that needs no network and no download: how a picture looks, whatever it shows."""

import numpy as np
from PIL import Image
from scipy import fft, ndimage

from wcst.balance import image_factors

VIEWS = ("layout", "colour", "edges", "grain")
FACTORS = ["brightness", "contrast", "red", "green", "blue", "sharpness"]
_SIDE = 48
_MOST_NATIVE = 128
_QUANTILES = (0.02, 0.25, 0.5, 0.75, 0.98)


def stacked(each: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """From the `looks` of some pictures, their views and their measured `factors`."""
    arrays = {name: np.stack([one[name] for one in each]) for name in each[0]}
    return {"factors": image_factors(arrays.pop("thumbnail"))[FACTORS].to_numpy(np.float32), **arrays}


def looks(image: Image.Image) -> dict[str, np.ndarray]:
    """Four views of an RGB picture.

    Each gets components of its own, so that a loud one hides no quiet one.
    """
    thumbnail = image.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR, reducing_gap=3)
    small = thumbnail.convert("YCbCr")
    pixels = np.asarray(small, np.float32)
    detail = pixels[..., 0] - ndimage.uniform_filter(pixels[..., 0], 3)
    views = {
        "layout": np.asarray(small.reduce(6)),
        "colour": np.sort(pixels.reshape(-1, 3), axis=0)[np.multiply(_QUANTILES, _SIDE**2).astype(int)]
        * (1, 3, 3),
        # Saturated, so that a faint mark counts as much as a strong edge.
        "edges": np.tanh(detail / 4),
        "grain": _grain(image),
    }
    return {name: view.ravel().astype(np.float16) for name, view in views.items()} | {
        "thumbnail": np.asarray(thumbnail)
    }


def _grain(image: Image.Image) -> np.ndarray:
    """The strength of each frequency in blocks of 8 unscaled pixels, where blur, noise and JPEG show."""
    width, height = (max(min(side, _MOST_NATIVE) // 8, 1) * 8 for side in image.size)
    left, top = (max(image.width - width, 0) // 16 * 8, max(image.height - height, 0) // 16 * 8)
    pixels = np.asarray(image.crop((left, top, left + width, top + height)).convert("YCbCr"), np.float32)
    blocks = fft.dctn(pixels.reshape(height // 8, 8, width // 8, 8, 3), axes=(1, 3), norm="ortho")
    return np.append(np.log(np.abs(blocks) + 0.25).mean((0, 2)), np.log(image.size))
