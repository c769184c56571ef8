"""The basin of attraction of a solution (the paper's Figure 6)."""

import copy
import math
from collections.abc import Sequence

import pandas as pd
from torch import nn

from wcst.errors import DivergedError
from wcst.probes.vectors import load_vector, trainable, unit_direction, vector_of
from wcst.splits.part import Part
from wcst.training.accuracy import accuracy_rows, unbiased_accuracy
from wcst.training.checkpoint import Checkpoint
from wcst.training.device import Device
from wcst.training.loop import train
from wcst.training.pictures import Data
from wcst.training.settings import TrainSettings


def basin(
    model: nn.Module,
    diagonal: Data,
    test: Part,
    radii: Sequence[float],
    settings: TrainSettings,
    *,
    seed: int = 0,
    device: Device = None,
    checkpoint: Checkpoint | None = None,
) -> pd.DataFrame:
    """`radius`, `diverged`, `measure` and `accuracy` after training from θ + v, where ‖v‖ = radius."""
    checkpoint = checkpoint or Checkpoint()
    centre = vector_of(model)
    direction = unit_direction(centre, seed)

    def retrain(radius: float) -> list[dict[str, object]]:
        moved = copy.deepcopy(model)
        load_vector(list(trainable(moved).values()), centre + radius * direction)
        try:
            train(moved, diagonal, settings, seed=seed, device=device, checkpoint=checkpoint)
        except DivergedError:
            return accuracy_rows(
                dict.fromkeys(("diagonal", *test.cues), math.nan), radius=radius, diverged=True
            )
        return accuracy_rows(unbiased_accuracy(moved, test), radius=radius, diverged=False)

    found = checkpoint.sweep([float(radius) for radius in radii], retrain, "radii")
    return pd.DataFrame([row for rows in found for row in rows])
