"""The keys under `curvature`. config.yaml has their defaults, and says what they mean."""

from dataclasses import dataclass
from typing import ClassVar

from wcst.experiments.keys import Count, Few, Points, Positive, Several


@dataclass(frozen=True)
class Sample:
    pictures: Count | None
    sample: Several | None


@dataclass(frozen=True)
class Spheres(Sample):
    """What the mean curvature reads."""

    smallest: Positive
    largest: Positive
    radii: Points
    pairs: Points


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
