"""One preference run: train on the diagonal, and score every cue (the paper's section 2)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from torch import nn

from wcst.data.splits.part import Part
from wcst.data.splits.split import Split
from wcst.networks.training.accuracy import accuracy_of, predict, prediction_counts, unbiased_accuracy
from wcst.networks.training.checkpoint import Checkpoint
from wcst.networks.training.device import Device
from wcst.networks.training.inference import recompute_statistics
from wcst.networks.training.loop import train
from wcst.networks.training.settings import TrainSettings

_MOST_TRAINING_ERROR = 0.05
_ROUNDING = 1e-9


@dataclass(frozen=True)
class PreferenceRun:
    model: nn.Module
    epochs: int
    training_error: float
    learned: bool
    """It fits its training pictures, and is above chance on unseen ones where the cues agree."""
    accuracies: dict[str, float]
    counts: pd.DataFrame
    curve: list[tuple[int, dict[str, float]]]
    """The accuracies after some of the epochs. Only the last are on all test pictures."""


def preference_run(
    model: nn.Module,
    split: Split,
    settings: TrainSettings,
    *,
    curve_points: int = 12,
    curve_pictures: int | None = 1000,
    seed: int = 0,
    device: Device = None,
    checkpoint: Checkpoint | None = None,
) -> PreferenceRun:
    # Most of the change comes early, so the points crowd there.
    curve_epochs = np.rint(np.linspace(0, 1, curve_points) ** 1.5 * settings.epochs)
    # The diagonal has few of the cells, and would get too few pictures from an even share.
    agreeing = split.test.on_diagonal
    some_test_pictures = split.test[agreeing].thinned(curve_pictures) + split.test[~agreeing].thinned(
        curve_pictures
    )

    def watch(epoch: int) -> dict[str, float] | None:
        if epoch not in curve_epochs or epoch == settings.epochs:
            return None
        recompute_statistics(model, split.diagonal, most_batches=1)
        return unbiased_accuracy(model, some_test_pictures)

    history = train(
        model, split.diagonal, settings, watch=watch, seed=seed, device=device, checkpoint=checkpoint
    )
    predicted = predict(model, split.test)
    accuracies = accuracy_of(split.test, predicted)
    error = float(np.mean(predict(model, split.diagonal) != split.diagonal.labels))
    fits = error < _MOST_TRAINING_ERROR + unavoidable_error(split.diagonal)
    learned = fits and accuracies["diagonal"] > 1 / split.classes + _ROUNDING
    counts = prediction_counts(split.test, predicted)
    curve = [*history.watched, (settings.epochs, accuracies)]
    return PreferenceRun(model, settings.epochs, error, learned, accuracies, counts, curve)


def unavoidable_error(part: Part) -> float:
    """That of a model which reads every cue perfectly. It is 0 unless a predictivity is under 1."""
    labels_by_cell = pd.crosstab(part.cell_numbers, part.labels)
    return 1 - float(labels_by_cell.max(axis=1).sum()) / len(part)
