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
class Settings:
    also_reads: ClassVar = ("probes",)

    widths: Annotated[Ascending[Width], InThePaper([1, 2, 4, 8, 16])]
    epochs: Annotated[Epochs, InThePaper(500)]
    batch_size: Annotated[Several, InThePaper(256)]
    error: Annotated[Share, InThePaper(0.01)]
    patience: Epochs | None
