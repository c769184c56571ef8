"""The edits. Each class says what it does to a picture, and how a report speaks of it.

A new edit is a class here, and an entry in BUILT_IN.
"""

import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
import scipy  # Its parts load when they are used, which a report never does.
from PIL import Image

from wcst.auditing.inputs.picture import Picture, eight_bits, with_channels
from wcst.data.users_code import in_one_line, name_of, resolve
from wcst.errors import InputError, suggestion

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the picture's width and height."""
OwnEdit = Callable[[Image.Image], Image.Image]

BORDER = 1 / 12
_TILES = 6
_DIFFERENT_AUC, _DIFFERENT_RATIO = 0.75, 1.15


@dataclass(frozen=True)
class Edit:
    name: str
    box: Box | None = None
    """A window's place."""
    border: float | None = None
    """A frame's thickness, as a share of the side."""

    def apply(self, picture: Picture, donor: Picture | None = None, seed: int = 0) -> Picture:
        """The edited picture. The `donor` gives it a part, and `seed` draws any noise."""
        raise NotImplementedError

    def places(self) -> list["Edit"]:
        """The edits of this kind that are screened."""
        return [self]

    @property
    def region(self) -> str:
        return ""

    @property
    def subject(self) -> str:
        """What the answer follows, if this edit counts."""
        return f"what {self.name} changes"

    def effect(self, flips: str, source: str, toward: str, counts: bool) -> str:
        """What it does to the answers, as a clause."""
        return f"that edit turns {flips} of the answers for class {source} to {toward}"

    def wanted(self, source: str, toward: str) -> str:
        """The pictures that would take from its subject all that this tells of the label."""
        return (
            f"pictures of class {toward} in which it is as in the other classes now, and pictures of the "
            f"other classes in which it is as in class {toward} now"
        )


class Transplant(Edit):
    """It takes a part from another picture, the donor."""

    def apply(self, picture: Picture, donor: Picture | None = None, seed: int = 0) -> Picture:
        assert donor is not None
        return picture.with_pixels(self.joined(picture.pixels, fitted(donor, picture).pixels))

    def joined(self, pixels: np.ndarray, given: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def effect(self, flips: str, source: str, toward: str, counts: bool) -> str:
        return (
            f"taking that from a picture of class {toward} turns {flips} of the other pictures' "
            f"answers to {toward}"
        )


class Window(Transplant):
    box: Box

    def joined(self, pixels: np.ndarray, given: np.ndarray) -> np.ndarray:
        return _pasted(pixels, given, self.box)

    def places(self) -> list[Edit]:
        """Squares a third of the side wide, at 5 × 5 overlapping places."""
        corners = ((left, top) for top in range(5) for left in range(5))
        return [
            replace(self, box=(left / 6, top / 6, (left + 2) / 6, (top + 2) / 6)) for left, top in corners
        ]

    def bands(self) -> list[Edit]:
        """Whole rows and columns of those squares."""
        spans = [(start / 6, (start + 2) / 6) for start in range(5)]
        boxes = [
            *((0, top, 1, bottom) for top, bottom in spans),
            *((left, 0, right, 1) for left, right in spans),
        ]
        return [replace(self, box=box) for box in boxes]

    @property
    def region(self) -> str:
        left, top, right, bottom = self.box
        return f"{left:.0%}–{right:.0%} across, {top:.0%}–{bottom:.0%} down"

    @property
    def subject(self) -> str:
        left, top, right, bottom = self.box
        down, across = (
            _third((top + bottom) / 2, "top", "bottom"),
            _third((left + right) / 2, "left", "right"),
        )
        return f"the {f'{down} {across}'.strip() or 'middle'} of the picture ({self.region})"


class Frame(Transplant):
    border: float

    def joined(self, pixels: np.ndarray, given: np.ndarray) -> np.ndarray:
        return _pasted(given, pixels, (self.border, self.border, 1 - self.border, 1 - self.border))

    @property
    def region(self) -> str:
        return f"the outer {self.border:.0%}"

    @property
    def subject(self) -> str:
        return f"the picture's border ({self.region})"


class Colour(Transplant):
    def joined(self, pixels: np.ndarray, given: np.ndarray) -> np.ndarray:
        """Each channel gets the donor's mean and spread."""
        planes = []
        for own, other in zip(np.moveaxis(pixels, 2, 0), np.moveaxis(given, 2, 0), strict=True):
            # A nearly flat channel has only noise to stretch.
            stretch = (other.std() + 1) / (own.std() + 1)
            planes.append(((own - own.mean()) * stretch + other.mean()).astype(np.float32))
        return np.dstack(planes).clip(0, 255)

    @property
    def subject(self) -> str:
        return "the picture's overall colour"


class Degradation(Edit):
    """It can be added to a picture, but not taken off. It counts only where the classes differ in it."""

    action: ClassVar[str]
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
    def subject(self) -> str:
        return f"the amount of {self.name}"

    def effect(self, flips: str, source: str, toward: str, counts: bool) -> str:
        effect = f"{self.action} turns {flips} of the answers for class {source} to {toward}"
        return f"{effect}, whose pictures are {self.having_more}" if counts else effect

    def wanted(self, source: str, toward: str) -> str:
        return (
            f"pictures of class {toward} with as little {self.name} as those of {source}, and "
            f"{self.having_more} ones of class {source}"
        )


class Blur(Degradation):
    action, degraded, having_more = "blurring", "blurred", "blurrier"

    def apply(self, picture: Picture, donor: Picture | None = None, seed: int = 0) -> Picture:
        radius = max(min(picture.pixels.shape[:2]) / 40, 0.5)
        pixels = picture.pixels.astype(np.float32)
        return picture.with_pixels(scipy.ndimage.gaussian_filter(pixels, (radius, radius, 0), truncate=3))

    def amount(self, grey: np.ndarray) -> float:
        """Blur takes more of the fine detail than of slopes. Tile by tile, a sharp mark has little say."""
        across, down = _steps(grey)
        slopes, details = _tile_means((across + down) / 2), _tile_means(np.abs(scipy.ndimage.laplace(grey)))
        not_flat = slopes > 0.5
        return float(np.median(slopes[not_flat] / (details[not_flat] + 0.01))) if not_flat.any() else 1.0


class Compression(Degradation):
    action, degraded, having_more = "JPEG compression", "compressed", "more compressed"

    def apply(self, picture: Picture, donor: Picture | None = None, seed: int = 0) -> Picture:
        whole, decoded = eight_bits(picture.pixels), []
        for part in [whole] if whole.shape[2] == 3 else list(np.moveaxis(whole, 2, 0)):
            Image.fromarray(part).save(content := io.BytesIO(), "JPEG", quality=10)
            decoded.append(np.asarray(Image.open(content)))
        return picture.with_pixels(np.dstack(decoded))

    def amount(self, grey: np.ndarray) -> float:
        """JPEG leaves steps at the edges of its blocks of 8 pixels."""
        across, down = _steps(grey)
        at_block_edges = (across[:, 7:-1:8].mean() + down[7:-1:8].mean()) / 2
        return float((at_block_edges + 0.01) / (((across + down) / 2).mean() + 0.01))


class Noise(Degradation):
    action, degraded, having_more = "adding noise", "noisy", "noisier"

    def apply(self, picture: Picture, donor: Picture | None = None, seed: int = 0) -> Picture:
        noise = np.random.default_rng(seed).standard_normal(picture.pixels.shape, np.float32)
        return picture.with_pixels((picture.pixels + 16 * noise).clip(0, 255))

    def amount(self, grey: np.ndarray) -> float:
        """Edges are few, so the median sees only what lies everywhere."""
        return float(np.median(np.abs(scipy.ndimage.laplace(grey))) + 1)


@dataclass(frozen=True)
class Own(Edit):
    """The user's function. A report has only its name."""

    function: OwnEdit | None = field(default=None, compare=False)

    def apply(self, picture: Picture, donor: Picture | None = None, seed: int = 0) -> Picture:
        assert self.function is not None
        try:
            edited = self.function(picture.rgb())
        except Exception as error:
            raise InputError(f"The edit {self.name} fails on a PIL image ({in_one_line(error)}).") from error
        if not isinstance(edited, Image.Image):
            raise InputError(
                f"The edit {self.name} gives a {type(edited).__name__}. It must return a PIL image."
            )
        return picture.with_pixels(with_channels(np.asarray(edited.convert("RGB")), picture.pixels.shape[2]))


BUILT_IN = [
    Window("window"),
    Frame("frame", border=BORDER),
    Colour("colour"),
    Blur("blur"),
    Compression("compression"),
    Noise("noise"),
]


def edits_named(given: Sequence[str | OwnEdit] | None) -> list[Edit]:
    """Each is a built-in edit's name, the user's `module:function`, or such a function. None is BUILT_IN."""
    built_in = {edit.name: edit for edit in BUILT_IN}
    edits: dict[str, Edit] = {}
    for each in built_in if given is None else dict.fromkeys(given):
        if callable(each) or ":" in each:
            name = name_of(each)
            name = f"{name} ({len(edits) + 1})" if name in built_in or name in edits else name
            edits[name] = Own(name, function=each if callable(each) else resolve(each))
        elif each in built_in:
            edits[each] = built_in[each]
        else:
            raise InputError(
                f"There is no edit {each!r}. {suggestion(each, built_in)} Your own is module:function."
            )
    return list(edits.values())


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


def _third(centre: float, first: str, last: str) -> str:
    if centre < 0.36:
        return first
    return last if centre > 0.64 else ""


def _steps(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From each pixel to the next, across and down."""
    return np.abs(np.diff(grey, axis=1, append=grey[:, -1:])), np.abs(np.diff(grey, axis=0, append=grey[-1:]))


def _tile_means(values: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(values).resize((_TILES, _TILES), Image.Resampling.BOX))
