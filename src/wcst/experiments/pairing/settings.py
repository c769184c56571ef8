"""The keys under `pairing`. config.yaml has their defaults, and says what they mean."""

from dataclasses import dataclass
from typing import ClassVar

from wcst.experiments.keys import (
    Few,
)


@dataclass(frozen=True)
class Settings:
    also_reads: ClassVar = ("further", "preference")

    most: Few
