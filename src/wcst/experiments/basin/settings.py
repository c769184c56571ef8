"""The keys under `basin`. config.yaml has their defaults, and says what they mean."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from annotated_types import Interval

from wcst.experiments.keys import Count, Epochs, Points, Positive, Several, Share


@dataclass(frozen=True)
class Settings:
    also_reads: ClassVar = ("probes", "solution")

    largest: Positive
    radii: Points
    later_radii: Points
    bisections: Annotated[int, Interval(ge=0, le=20)]
    crowding: Annotated[float, Interval(ge=1, le=4)]
    epochs: Epochs
    batch_size: Several
    on_entry: bool
    also_at_end: bool
    error: Share
    check_every: Count
    statistics_pictures: Several | None

    def grid(self, repeat: int) -> list[float]:
        """The radii that a repeat tries before it bisects. Only the first, which is drawn, needs many."""
        count = self.radii if repeat == 0 else min(self.radii, self.later_radii)
        return [self.largest * (place / (count - 1)) ** self.crowding for place in range(count)]

    def readings(self, repeat: int) -> list[Literal["entry", "end"]]:
        """When a repeat's runs are scored: on first solving the diagonal, or after all their epochs."""
        if not self.on_entry:
            return ["end"]
        return ["entry", "end"] if self.also_at_end and repeat == 0 else ["entry"]
