"""The keys under `basin`. config.yaml has their defaults, and says what they mean."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from annotated_types import Interval

from wcst.experiments.keys import (
    Count,
    Epochs,
    Few,
    InThePaper,
    Points,
    Positive,
    Several,
    Share,
)


@dataclass(frozen=True)
class Retraining:
    """All that a basin's measurements depend on."""

    largest: Annotated[Positive, InThePaper(200.0)]
    radii: Annotated[Points, InThePaper(30)]
    crowding: Annotated[float, Interval(ge=1, le=4)]
    epochs: Annotated[Epochs, InThePaper(50)]
    batch_size: Annotated[Several, InThePaper(256)]
    on_entry: Annotated[bool, InThePaper(False)]
    also_at_end: bool
    error: Share
    check_every: Count

    def readings(self, repeat: int) -> list[Literal["entry", "end"]]:
        """When a repeat's runs are scored: on first solving the diagonal, or after all their epochs."""
        if not self.on_entry:
            return ["end"]
        return ["entry", "end"] if self.also_at_end and repeat == 0 else ["entry"]


@dataclass(frozen=True)
class Settings(Retraining):
    also_reads: ClassVar = ("probes", "solution")

    shards: Few

    @property
    def shard_count(self) -> int:
        return min(self.shards, self.radii)
