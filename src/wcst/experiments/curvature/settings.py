"""The keys under `curvature`. config.yaml has their defaults, and says what they mean."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from wcst.experiments.keys import (
    Count,
    Few,
    InThePaper,
    Points,
    Positive,
    Several,
)


@dataclass(frozen=True)
class Sample:
    pictures: Annotated[Count | None, InThePaper(None)]
    sample: Annotated[Several | None, InThePaper(None)]


@dataclass(frozen=True)
class Spheres(Sample):
    """What the mean curvature reads."""

    smallest: Annotated[Positive, InThePaper(1.0)]
    largest: Annotated[Positive, InThePaper(300.0)]
    radii: Annotated[Points, InThePaper(50)]
    pairs: Annotated[Points, InThePaper(50)]


@dataclass(frozen=True)
class Hessian(Sample):
    """What the Hessian's trace reads."""

    hessian_probes: Points


@dataclass(frozen=True)
class Settings(Hessian, Spheres):
    also_reads: ClassVar = ("probes", "solution")

    shards: Few

    @property
    def shard_count(self) -> int:
        return min(self.shards, self.radii)
