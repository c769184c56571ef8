"""The edits that take something from another image, the donor."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from wcst.auditing.edits.edit import Edit, Row
from wcst.auditing.inputs.picture import Box, Picture, inside, stretched

BORDER = 1 / 12
Masks = Mapping[int, np.ndarray]
"""By row, where an image has something. Each is a coarse grid over its image."""


class Transplant(Edit):
    verb: ClassVar[str] = "pasting this region"

    def effect(self, row: Row) -> str:
        return (
            f"{self.verb} from an image of class {row['toward']} makes the model predict {row['toward']} for "
            f"{max(row['flips'], 0):.0%} of the other images"
        )


class Colour(Transplant):
    verb = "taking the colors"

    def changed(self, picture: Picture, donor: Picture | None, seed: int) -> np.ndarray:
        assert donor is not None
        return _in_colors_of(picture, donor)

    @property
    def finds(self) -> str:
        return "the overall color"


class Region(Transplant):
    def taken(self, height: int, width: int) -> np.ndarray:
        """Which pixels come from the donor."""
        raise NotImplementedError

    def changed(self, picture: Picture, donor: Picture | None, seed: int) -> np.ndarray:
        assert donor is not None
        given = _in_colors_of(donor, picture) if self.matched else donor.pixels
        edited = picture.pixels.astype(np.result_type(picture.pixels, given))
        np.copyto(edited, given, where=self.taken(*edited.shape[:2])[..., None])
        return edited


class Window(Region):
    box: Box

    def taken(self, height: int, width: int) -> np.ndarray:
        return inside(self.box, height, width)

    def places(self) -> list[Edit]:
        """Squares a third of the side wide, at 5 × 5 overlapping places."""
        corners = ((left, top) for top in range(5) for left in range(5))
        return [
            replace(self, box=(left / 6, top / 6, (left + 2) / 6, (top + 2) / 6)) for left, top in corners
        ]

    def bands(self) -> list[Edit]:
        """The five rows of those squares, and then the five columns."""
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
    def tests(self) -> str:
        return "a mark at a fixed place"

    @property
    def finds(self) -> str:
        left, top, right, bottom = self.box
        down, across = (
            _third((top + bottom) / 2, "top", "bottom"),
            _third((left + right) / 2, "left", "right"),
        )
        return f"the {f'{down} {across}'.strip() or 'middle'} of the image ({self.region})"


class Frame(Region):
    border: float

    def taken(self, height: int, width: int) -> np.ndarray:
        return ~inside((self.border, self.border, 1 - self.border, 1 - self.border), height, width)

    @property
    def region(self) -> str:
        return f"the outer {self.border:.0%}"

    @property
    def tests(self) -> str:
        return "the frame"

    @property
    def finds(self) -> str:
        return f"the image's border ({self.region})"


class Background(Region):
    """The whole image, since every edit spares the subject."""

    verb = "taking the background"

    def taken(self, height: int, width: int) -> np.ndarray:
        return np.ones((height, width), bool)

    @property
    def region(self) -> str:
        return "all but the subject"

    @property
    def finds(self) -> str:
        return "the background"


@dataclass(frozen=True)
class Roaming(Region):
    """A region that lies elsewhere in every image."""

    masks: Masks = field(default_factory=dict, compare=False, repr=False)
    locate: Callable[[Sequence[int]], Masks] | None = field(default=None, compare=False, repr=False)
    """Gives the masks of any rows."""

    def placed(self, *rows: int) -> Self:
        return replace(self, masks={row: self.masks[row] for row in rows})

    def taken(self, height: int, width: int) -> np.ndarray:
        return np.any([stretched(mask, height, width) for mask in self.masks.values()], axis=0)


class Spot(Roaming):
    verb = "pasting that patch"

    @property
    def region(self) -> str:
        return "each donor's own"

    @property
    def tests(self) -> str:
        return "a small mark at any place"

    @property
    def finds(self) -> str:
        return "a small patch, wherever it lies"


@dataclass(frozen=True)
class Part(Roaming):
    verb = "pasting that part"
    PREFIX = "part "

    unwanted: bool = False

    @property
    def numbers(self) -> list[int]:
        return [int(number) for number in self.name.removeprefix(self.PREFIX).split("+")]

    @property
    def finds(self) -> str:
        return self.name


def _in_colors_of(picture: Picture, model: Picture) -> np.ndarray:
    """The picture's pixels, with the mean and spread that each channel has in the `model`."""
    planes = []
    for channel in range(picture.pixels.shape[2]):
        own, other = (_outside_subject(each, channel) for each in (picture, model))
        # A nearly flat channel has only noise to stretch.
        stretch = np.float32((other.std() + 1) / (own.std() + 1))
        planes.append((picture.pixels[..., channel] - own.mean()) * stretch + other.mean())
    return np.dstack(planes).clip(0, 255)


def _outside_subject(picture: Picture, channel: int) -> np.ndarray:
    plane = picture.pixels[..., channel].astype(np.float32)
    return plane if picture.subject is None or picture.subject.all() else plane[~picture.subject]


def _third(centre: float, first: str, last: str) -> str:
    if centre < 0.36:
        return first
    return last if centre > 0.64 else ""
