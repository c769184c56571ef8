"""The keys under `preference`. config.yaml has their defaults, and says what they mean."""

from dataclasses import dataclass
from typing import ClassVar

from wcst.experiments.keys import Count, Epochs, Points, Several


@dataclass(frozen=True)
class Schedule:
    """All that an experiment reads which trains as the preference test does."""

    epochs: Epochs
    batch_size: Several


@dataclass(frozen=True)
class Settings(Schedule):
    also_reads: ClassVar = ()

    curve_points: Points
    curve_pictures: Count | None
