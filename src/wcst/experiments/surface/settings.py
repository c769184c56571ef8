"""The keys under `surface`. config.yaml has their defaults, and says what they mean."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from annotated_types import Interval

from wcst.errors import KeyProblem
from wcst.experiments.keys import Count, Few, Positive


@dataclass(frozen=True)
class Sample:
    pictures: Count | None


@dataclass(frozen=True)
class Grid(Sample):
    """What the loss surface reads."""

    points: Annotated[int, Interval(ge=3, le=1001)]
    span: Positive

    def __post_init__(self) -> None:
        if self.points % 2 == 0:
            raise KeyProblem("points", "an odd number is needed, so that the solution is on the grid.")


@dataclass(frozen=True)
class Search(Sample):
    """What the search for the flat radius reads."""

    flat_within: Positive
    directions: Few


@dataclass(frozen=True)
class Settings(Search, Grid):
    also_reads: ClassVar = ("probes", "solution")

    shards: Few

    @property
    def shard_count(self) -> int:
        return min(self.shards, self.points)
