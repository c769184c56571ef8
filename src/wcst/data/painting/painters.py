"""The built-in painters.

A painter takes one uint8 H×W×3 picture and gives it back with `level`, from 0 to `levels` − 1, drawn on it.
At a `strength` of 0 the picture is as it was, and at 1 the level is plain to the eye. `rng` is the same for
a picture on every run.
"""

import colorsys
from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageFilter

Painter = Callable[[np.ndarray, int, int, float, Generator], np.ndarray]

# At full strength. Lengths are shares of the picture's shorter side, and brightness runs from 0 to 255.
_TINT_OPACITY = 0.5
_PATCH_SIDE = 1 / 8
_FRAME_WIDTH = 1 / 16
_STRIPES_PERIOD = 1 / 12
_STRIPES_BRIGHTNESS = 40
_NOISE_DEVIATION = 64
_BLUR_RADIUS = 1 / 24
_SHORTEST_PERIOD = 4  # Pixels. Finer stripes would alias into other directions.


def tint(pixels: np.ndarray, level: int, levels: int, strength: float, rng: Generator) -> np.ndarray:
    """A cast over the whole picture, in evenly spaced hues: red, green and blue for three levels."""
    return _mixed(pixels, _hue(level / levels), _TINT_OPACITY * strength)


def patch(pixels: np.ndarray, level: int, levels: int, strength: float, rng: Generator) -> np.ndarray:
    """A small square in the top left corner, whose hue is the level."""
    side = _in_pixels(_PATCH_SIDE, pixels)
    painted = pixels.copy()
    painted[:side, :side] = _mixed(pixels[:side, :side], _hue(level / levels), strength)
    return painted


def frame(pixels: np.ndarray, level: int, levels: int, strength: float, rng: Generator) -> np.ndarray:
    """A border on all sides, whose hue is the level. Its hues lie between those of `tint` and `patch`."""
    width = _in_pixels(_FRAME_WIDTH, pixels)
    painted = _mixed(pixels, _hue((level + 0.5) / levels), strength)
    painted[width:-width, width:-width] = pixels[width:-width, width:-width]
    return painted


def stripes(pixels: np.ndarray, level: int, levels: int, strength: float, rng: Generator) -> np.ndarray:
    """A faint texture, whose direction is the level. A random phase keeps any one pixel from showing it."""
    height, width, _ = pixels.shape
    angle = np.pi * level / levels
    across = np.arange(width) * np.cos(angle) + np.arange(height)[:, None] * np.sin(angle)
    period = max(_SHORTEST_PERIOD, _STRIPES_PERIOD * min(height, width))
    wave = np.sin(2 * np.pi * (across / period + rng.random()))
    return _rounded(pixels + _STRIPES_BRIGHTNESS * strength * wave[..., None])


def noise(pixels: np.ndarray, level: int, levels: int, strength: float, rng: Generator) -> np.ndarray:
    """Grey Gaussian noise: none at level 0, and evenly more at each level above it."""
    deviation = _NOISE_DEVIATION * strength * level / (levels - 1)
    return _rounded(pixels + rng.normal(0, deviation, (*pixels.shape[:2], 1)))


def blur(pixels: np.ndarray, level: int, levels: int, strength: float, rng: Generator) -> np.ndarray:
    """Gaussian blur: none at level 0, and evenly more at each level above it."""
    radius = _BLUR_RADIUS * min(pixels.shape[:2]) * strength * level / (levels - 1)
    return np.array(Image.fromarray(pixels).filter(ImageFilter.GaussianBlur(radius)))


PAINTERS: dict[str, Painter] = {
    painter.__name__: painter for painter in (blur, tint, stripes, noise, frame, patch)
}
"""In the order in which they are applied, so that none wipes out another."""


def _hue(turn: float) -> np.ndarray:
    """The pure colour at this share of a turn around the colour wheel, from red."""
    return 255 * np.array(colorsys.hsv_to_rgb(turn, 1, 1))


def _in_pixels(share: float, pixels: np.ndarray) -> int:
    return max(1, round(share * min(pixels.shape[:2])))


def _mixed(pixels: np.ndarray, color: np.ndarray, opacity: float) -> np.ndarray:
    return _rounded((1 - opacity) * pixels + opacity * color)


def _rounded(values: np.ndarray) -> np.ndarray:
    return np.rint(values).clip(0, 255).astype(np.uint8)
