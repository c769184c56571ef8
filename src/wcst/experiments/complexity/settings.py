"""The keys under `complexity`. config.yaml has their defaults, and says what they mean."""

from dataclasses import dataclass
from typing import ClassVar

from wcst.experiments.keys import Ascending, Epochs, Several, Share, Width


@dataclass(frozen=True)
class Fitting:
    """All that one measurement depends on."""

    widths: Ascending[Width]
    epochs: Epochs
    batch_size: Several
    error: Share
    patience: Epochs | None


@dataclass(frozen=True)
class Settings(Fitting):
    also_reads: ClassVar = ("probes",)

    datasets: list[str]

    def chosen_from(self, datasets: list[str]) -> list[str]:
        """Those of a study's data sets that it names, or all if it names none of them."""
        return [name for name in datasets if name in self.datasets] or datasets
