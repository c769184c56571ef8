"""The built-in edits that take no donor: blur, compression and noise."""

import io
from collections.abc import Iterable
from typing import ClassVar

import numpy as np
import scipy  # Its parts load when they are used, which a report never does.
from PIL import Image

from wcst.auditing.edits.edit import Edit, Row
from wcst.auditing.inputs.picture import Picture, eight_bits

_TILES = 6
_DIFFERENT_AUC, _DIFFERENT_RATIO = 0.75, 1.15


class Degradation(Edit):
    """It can be added to a picture, but not taken off. It counts only where the classes differ in it."""

    doing: ClassVar[str]
    degraded: ClassVar[str]
    having_more: ClassVar[str]

    def amount(self, grey: np.ndarray) -> float:
        """How much of it a picture already has, by a measure that depends little on what it shows."""
        raise NotImplementedError

    def is_more_in(self, pictures: Iterable[Picture], others: Iterable[Picture]) -> bool:
        """Whether the pictures plainly have more of it than the others."""
        own, other = (
            [
                self.amount(each.pixels.mean(2, dtype=np.float32)) if min(each.pixels.shape[:2]) > 8 else 1.0
                for each in side
            ]
            for side in (pictures, others)
        )
        test = scipy.stats.mannwhitneyu(own, other, alternative="greater")
        auc = test.statistic / (len(own) * len(other))
        is_large = auc > _DIFFERENT_AUC and np.median(own) > _DIFFERENT_RATIO * np.median(other)
        return bool(is_large and test.pvalue < 0.01)

    @property
    def tests(self) -> str:
        return self.name

    @property
    def finds(self) -> str:
        return f"the amount of {self.name}"

    @property
    def action(self) -> str:
        return self.doing

    def effect(self, row: Row) -> str:
        reason = f", and the images of {row['toward']} are {self.having_more}" if row["counts"] else ""
        return super().effect(row) + reason

    def wanted(self, row: Row) -> str:
        return (
            f"images of class {row['toward']} with as little {self.name} as the others, and "
            f"{self.having_more} ones of the other classes"
        )


class Blur(Degradation):
    doing, degraded, having_more = "blurring", "blurred", "blurrier"

    def changed(self, picture: Picture, donor: Picture | None, seed: int) -> np.ndarray:
        radius = max(min(picture.pixels.shape[:2]) / 40, 0.5)
        pixels = picture.pixels.astype(np.float32)
        return scipy.ndimage.gaussian_filter(pixels, (radius, radius, 0), truncate=3)

    def amount(self, grey: np.ndarray) -> float:
        """Blur takes more of the fine detail than of slopes. Tile by tile, a sharp mark has little say."""
        across, down = _steps(grey)
        slopes, details = _tile_means((across + down) / 2), _tile_means(np.abs(scipy.ndimage.laplace(grey)))
        not_flat = slopes > 0.5
        return float(np.median(slopes[not_flat] / (details[not_flat] + 0.01))) if not_flat.any() else 1.0


class Compression(Degradation):
    doing, degraded, having_more = "JPEG compression", "compressed", "more compressed"

    def changed(self, picture: Picture, donor: Picture | None, seed: int) -> np.ndarray:
        whole, decoded = eight_bits(picture.pixels), []
        for part in [whole] if whole.shape[2] == 3 else list(np.moveaxis(whole, 2, 0)):
            Image.fromarray(part).save(content := io.BytesIO(), "JPEG", quality=10)
            decoded.append(np.asarray(Image.open(content)))
        return np.dstack(decoded)

    def amount(self, grey: np.ndarray) -> float:
        """JPEG leaves steps at the edges of its blocks of 8 pixels."""
        across, down = _steps(grey)
        at_block_edges = (across[:, 7:-1:8].mean() + down[7:-1:8].mean()) / 2
        return float((at_block_edges + 0.01) / (((across + down) / 2).mean() + 0.01))


class Noise(Degradation):
    doing, degraded, having_more = "adding noise", "noisy", "noisier"

    def changed(self, picture: Picture, donor: Picture | None, seed: int) -> np.ndarray:
        noise = np.random.default_rng(seed).standard_normal(picture.pixels.shape, np.float32)
        return (picture.pixels + 16 * noise).clip(0, 255)

    def amount(self, grey: np.ndarray) -> float:
        """Edges are few, so the median sees only what lies everywhere."""
        return float(np.median(np.abs(scipy.ndimage.laplace(grey))) + 1)


def _steps(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From each pixel to the next, across and down."""
    return np.abs(np.diff(grey, axis=1, append=grey[:, -1:])), np.abs(np.diff(grey, axis=0, append=grey[-1:]))


def _tile_means(values: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(values).resize((_TILES, _TILES), Image.Resampling.BOX))
