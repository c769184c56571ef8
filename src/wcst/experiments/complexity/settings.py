"""The keys under `complexity`. config.yaml has their defaults, and says what they mean."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from wcst.experiments.keys import (
    Ascending,
    Epochs,
    InThePaper,
    Several,
    Share,
    Width,
)


@dataclass(frozen=True)
class Fitting:
    """All that one measurement depends on."""

    widths: Annotated[Ascending[Width], InThePaper([1, 2, 4, 8, 16])]
    epochs: Annotated[Epochs, InThePaper(500)]
    batch_size: Annotated[Several, InThePaper(256)]
    error: Annotated[Share, InThePaper(0.01)]
    patience: Epochs | None


@dataclass(frozen=True)
class Settings(Fitting):
    also_reads: ClassVar = ("probes",)

    datasets: list[str]

    def chosen_from(self, datasets: list[str]) -> list[str]:
        """Those of a study's data sets that it names, or all if it names none of them."""
        return [name for name in datasets if name in self.datasets] or datasets
