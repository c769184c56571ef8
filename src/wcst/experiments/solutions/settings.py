"""The keys under `solution`. config.yaml has their defaults, and says what they mean."""

from dataclasses import dataclass
from typing import Annotated

from wcst.experiments.keys import (
    Count,
    Epochs,
    InThePaper,
    Positive,
    Several,
    Share,
)


@dataclass(frozen=True)
class Training:
    epochs: Epochs
    batch_size: Annotated[Several, InThePaper(256)]
    learning_rate: Positive | None
    error: Share


@dataclass(frozen=True)
class Settings(Training):
    full_size: Count | None
