"""The keys under `counterexamples`. config.yaml has their defaults, and says what they mean."""

from dataclasses import dataclass
from typing import ClassVar

from wcst.experiments.keys import Ascending, Share


@dataclass(frozen=True)
class Settings:
    also_reads: ClassVar = ("further", "preference")

    shares: Ascending[Share]
