"""What every edit has: what it does to an image, and how a report speaks of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wcst.auditing.inputs.picture import Box, Picture, fitted

Row = Mapping[Any, Any]
"""A row of the table of edits."""


@dataclass(frozen=True)
class Edit:
    name: str
    box: Box | None = None
    """A window's place."""
    border: float | None = None
    """A frame's thickness, as a share of the side."""
    matched: bool = False
    """Whether a region's donor is first given the image's own colors."""

    def apply(self, picture: Picture, donor: Picture | None = None, seed: int = 0) -> Picture:
        """The edited image. It keeps its subject, and gets nothing of the donor's. `seed` draws any noise."""
        donor = donor and fitted(donor, picture)
        edited = picture.with_pixels(self.changed(picture, donor, seed))
        if picture.subject is None:
            return edited
        spared = picture.subject if donor is None else picture.subject | donor.subject
        return picture.with_pixels(
            np.where(spared[..., None], picture.pixels, fitted(edited, picture).pixels)
        )

    def changed(self, picture: Picture, donor: Picture | None, seed: int) -> np.ndarray:
        raise NotImplementedError

    def places(self) -> list["Edit"]:
        """The edits of this kind that are screened."""
        return [self]

    def placed(self, *rows: int) -> Self:
        """For a region that is elsewhere in every image, the edit that takes it where those rows have it."""
        return self

    @property
    def region(self) -> str:
        return ""

    @property
    def tests(self) -> str:
        """What this kind of edit looks for."""
        return self.finds

    @property
    def finds(self) -> str:
        """What the answer follows, if this edit counts."""
        return f"what {self.name} changes"

    @property
    def action(self) -> str:
        return "that edit"

    def effect(self, row: Row) -> str:
        """What it does to the answers, as a clause."""
        flips, toward = max(row["flips"], 0), row["toward"]
        if isinstance(row["source"], float | None):
            return (
                f"{self.action} costs {100 * row['accuracy_lost']:.0f} points of accuracy, and makes the "
                f"model predict class {toward} for another {flips:.1%} of all images"
            )
        return f"{self.action} makes the model predict {toward} for {flips:.0%} of class {row['source']}"

    def wanted(self, row: Row) -> str:
        """The images that would take from what it finds all that this tells of the label."""
        return f"images of class {row['toward']} that are like the other classes' in this, and the reverse"
