"""dSprites drawn from closed forms. The constants were fitted to a sample of the real images."""

import itertools
from collections.abc import Iterator

import numpy as np

_WINDOW = 30  # No sprite reaches 14 pixels from its centre.


def _square(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    return np.maximum(abs(u), abs(v)) < 9.6


def _ellipse(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    return (u / 12.764) ** 2 + (v / 7.216) ** 2 < 1


def _heart(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """The outline has u = 9.6 sin³t, so each u meets it at the two t whose cosines are ±c."""
    squared = 1 - np.minimum(np.cbrt(abs(u) / 9.6), 1) ** 2
    # 13 cos t − 5 cos 2t − 2 cos 3t − cos 4t, in its odd and even powers of c.
    odd = np.sqrt(squared) * (19 - 8 * squared)
    even = 4 - 2 * squared - 8 * squared**2
    return abs(v + 1.438 + 0.6619 * even) < 0.6619 * odd


def render(latents: np.ndarray) -> np.ndarray:
    """The 64×64 masks (uint8, 0 or 1) of rows of dSprites' `latents_classes`."""
    masks = np.zeros((len(latents), 64, 64), np.uint8)
    for shape, inside in enumerate((_square, _ellipse, _heart)):
        rows = np.flatnonzero(latents[:, 1] == shape)
        scale, turn, x, y = latents[rows, 2:].T[:, :, None, None]
        centre_x, centre_y = 16 + 32 * x / 31, 16 + 32 * y / 31
        columns = centre_x.astype(int) - _WINDOW // 2 + np.arange(_WINDOW)
        lines = centre_y.astype(int) - _WINDOW // 2 + np.arange(_WINDOW)[:, None]
        dx, dy = columns + 0.5 - centre_x, lines + 0.5 - centre_y
        angle, size = 2 * np.pi * (turn % 39) / 39, 0.5 + scale / 10
        cos, sin = np.cos(angle) / size, np.sin(angle) / size
        masks[rows[:, None, None], lines, columns] = inside(dx * cos - dy * sin, dx * sin + dy * cos)
    return masks


def render_dsprites(positions: int = 32) -> tuple[np.ndarray, Iterator[np.ndarray]]:
    """`latents_classes` and batches of masks, with `positions` of the 32 places along each axis."""
    places = np.linspace(0, 31, positions).round().astype(int)
    latents = np.array(list(itertools.product([0], range(3), range(6), range(40), places, places)))
    return latents, (render(latents[start : start + 128]) for start in range(0, len(latents), 128))
