"""The keys under `solution`. config.yaml has their defaults, and says what they mean."""

from dataclasses import dataclass

from wcst.experiments.keys import Count, Epochs, Positive, Several, Share


@dataclass(frozen=True)
class Training:
    epochs: Epochs
    batch_size: Several
    learning_rate: Positive | None
    error: Share


@dataclass(frozen=True)
class Settings(Training):
    full_size: Count | None
