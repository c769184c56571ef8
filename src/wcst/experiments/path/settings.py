"""The keys under `path`. config.yaml has their defaults, and says what they mean."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from wcst.experiments.keys import Epochs, Few, Points, Several


@dataclass(frozen=True)
class Bending:
    """What the curve's training reads."""

    epochs: Epochs
    batch_size: Several


@dataclass(frozen=True)
class Sample:
    pictures: Several | None
    statistics_pictures: Several | None

    @property
    def pictures_for_statistics(self) -> int | None:
        """BatchNorm's statistics never take more pictures than the losses do."""
        limits = [limit for limit in (self.pictures, self.statistics_pictures) if limit]
        return min(limits, default=None)


@dataclass(frozen=True)
class Walk(Sample):
    """What the measurements along the curve read."""

    points: Points


@dataclass(frozen=True)
class Plane(Sample):
    """What those on its plane read."""

    plane_points: Points


@dataclass(frozen=True)
class Settings(Plane, Walk, Bending):
    also_reads: ClassVar = ("probes", "solution")

    control: Literal["preferred", "averted"]
    shards: Few

    @property
    def shard_count(self) -> int:
        return min(self.shards, self.plane_points)
