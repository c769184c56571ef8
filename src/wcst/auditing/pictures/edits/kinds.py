"""What each edit does to one picture."""

import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
from PIL import Image
from scipy import ndimage, stats

from wcst.auditing.pictures.gallery import Picture, eight_bits, with_channels
from wcst.auditing.settings import DEGRADATIONS, DONOR_EDITS
from wcst.errors import InputError

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the picture's width and height."""
OwnEdit = Callable[[Image.Image], Image.Image]

WINDOWS: list[Box] = [
    (left / 6, top / 6, (left + 2) / 6, (top + 2) / 6) for top in range(5) for left in range(5)
]
"""Squares a third of the side wide, at 5 × 5 overlapping places."""
BANDS: list[Box] = [
    *((0, start / 6, 1, (start + 2) / 6) for start in range(5)),
    *((start / 6, 0, (start + 2) / 6, 1) for start in range(5)),
]
"""Whole rows and columns of those squares."""
BORDER = 1 / 12
_BLUR_RADIUS = 1 / 40  # Of the shorter side.
_JPEG_QUALITY = 10
_NOISE = 16  # The standard deviation, where white is 255.
_TILES = 6
_DIFFERENT_AUC, _DIFFERENT_RATIO = 0.75, 1.15


@dataclass(frozen=True)
class Edit:
    name: str
    box: Box | None = None
    """A window's place."""
    border: float | None = None
    """A frame's thickness, as a share of the side."""
    own: OwnEdit | None = field(default=None, compare=False)
    """The user's function, if the edit is theirs."""

    @property
    def takes_donor(self) -> bool:
        return self.own is None and self.name in DONOR_EDITS

    @property
    def is_degradation(self) -> bool:
        return self.own is None and self.name in DEGRADATIONS

    def apply(self, picture: Picture, donor: Picture | None = None, seed: int = 0) -> Picture:
        """The edited picture. The `donor` gives it a part, and `seed` draws the noise."""
        pixels = picture.pixels
        if self.own is not None:
            return picture.with_pixels(with_channels(self._own_pixels(picture), pixels.shape[2]))
        if self.name == "blur":
            return picture.with_pixels(_blurred(pixels))
        if self.name == "compression":
            return picture.with_pixels(_compressed(pixels))
        if self.name == "noise":
            noise = np.random.default_rng(seed).standard_normal(pixels.shape, np.float32)
            return picture.with_pixels((pixels + _NOISE * noise).clip(0, 255))
        assert donor is not None
        given = fitted(donor, picture).pixels
        if self.name == "colour":
            return picture.with_pixels(_recoloured(pixels, given))
        if self.box is not None:
            return picture.with_pixels(_pasted(pixels, given, self.box))
        assert self.border is not None
        inside = (self.border, self.border, 1 - self.border, 1 - self.border)
        return picture.with_pixels(_pasted(given, pixels, inside))

    def _own_pixels(self, picture: Picture) -> np.ndarray:
        assert self.own is not None
        try:
            edited = self.own(picture.rgb())
        except Exception as error:
            raise InputError(
                f"The edit {self.name} fails on a PIL image ({type(error).__name__}: {error})."
            ) from error
        if not isinstance(edited, Image.Image):
            raise InputError(
                f"The edit {self.name} gives a {type(edited).__name__}. It must return a PIL image."
            )
        return np.asarray(edited.convert("RGB"))


def places_of(edit: Edit) -> list[Edit]:
    """The edits that are screened for one kind: each place of a window, or else just one."""
    if edit.takes_donor and edit.name == "window":
        return [Edit("window", box) for box in WINDOWS]
    if edit.takes_donor and edit.name == "frame":
        return [Edit("frame", border=BORDER)]
    return [edit]


def fitted(donor: Picture, picture: Picture) -> Picture:
    """The donor, stretched to the picture's size."""
    height, width, channels = picture.pixels.shape
    pixels = with_channels(donor.pixels, channels)
    if pixels.shape[:2] != (height, width):
        planes = (Image.fromarray(np.ascontiguousarray(plane)) for plane in np.moveaxis(pixels, 2, 0))
        pixels = np.dstack(
            [np.asarray(plane.resize((width, height), Image.Resampling.BILINEAR)) for plane in planes]
        )
    return picture.with_pixels(pixels)


def _pasted(pixels: np.ndarray, given: np.ndarray, box: Box) -> np.ndarray:
    height, width = pixels.shape[:2]
    left, top, right, bottom = box
    region = (
        slice(round(top * height), round(bottom * height)),
        slice(round(left * width), round(right * width)),
    )
    edited = pixels.astype(np.result_type(pixels, given))
    edited[region] = given[region]
    return edited


def _recoloured(pixels: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Each channel gets the donor's mean and spread."""
    planes = []
    for own, other in zip(np.moveaxis(pixels, 2, 0), np.moveaxis(given, 2, 0), strict=True):
        # A nearly flat channel has only noise to stretch.
        stretch = (other.std() + 1) / (own.std() + 1)
        planes.append(((own - own.mean()) * stretch + other.mean()).astype(np.float32))
    return np.dstack(planes).clip(0, 255)


def _blurred(pixels: np.ndarray) -> np.ndarray:
    radius = max(_BLUR_RADIUS * min(pixels.shape[:2]), 0.5)
    return ndimage.gaussian_filter(pixels.astype(np.float32), (radius, radius, 0), truncate=3)


def _compressed(pixels: np.ndarray) -> np.ndarray:
    whole = eight_bits(pixels)
    parts = [whole] if whole.shape[2] == 3 else list(np.moveaxis(whole, 2, 0))
    decoded = []
    for part in parts:
        content = io.BytesIO()
        Image.fromarray(part).save(content, "JPEG", quality=_JPEG_QUALITY)
        decoded.append(np.asarray(Image.open(content)))
    return np.dstack(decoded)


def amount(degradation: str, picture: Picture) -> float:
    """How much of a degradation a picture already has, by a measure that depends little on what it shows."""
    grey = picture.pixels.mean(2, dtype=np.float32)
    if min(grey.shape) <= 8:
        return 1.0
    across = np.abs(np.diff(grey, axis=1, append=grey[:, -1:]))
    down = np.abs(np.diff(grey, axis=0, append=grey[-1:]))
    steps = (across + down) / 2
    if degradation == "compression":  # JPEG leaves steps at the edges of its blocks of 8 pixels.
        at_block_edges = (across[:, 7:-1:8].mean() + down[7:-1:8].mean()) / 2
        return float((at_block_edges + 0.01) / (steps.mean() + 0.01))
    fine_detail = np.abs(ndimage.laplace(grey))
    if degradation == "noise":  # Edges are few, so the median sees only what lies everywhere.
        return float(np.median(fine_detail) + 1)
    # Blur takes more of the fine detail than of the slopes. Tile by tile, a sharp mark has little say.
    slopes, details = _tile_means(steps), _tile_means(fine_detail)
    not_flat = slopes > 0.5
    return float(np.median(slopes[not_flat] / (details[not_flat] + 0.01))) if not_flat.any() else 1.0


def _tile_means(values: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(values).resize((_TILES, _TILES), Image.Resampling.BOX))


def has_more(degradation: str, pictures: Iterable[Picture], others: Iterable[Picture]) -> bool:
    """Whether the pictures plainly have more of a degradation than the others."""
    own = [amount(degradation, picture) for picture in pictures]
    other = [amount(degradation, picture) for picture in others]
    test = stats.mannwhitneyu(own, other, alternative="greater")
    auc = test.statistic / (len(own) * len(other))
    is_large = auc > _DIFFERENT_AUC and np.median(own) > _DIFFERENT_RATIO * np.median(other)
    return bool(is_large and test.pvalue < 0.01)
