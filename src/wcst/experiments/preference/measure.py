"""One preference run: train on the diagonal, and score every cue (the paper's section 2)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from torch import nn

from wcst.data.splits.part import Part
from wcst.data.splits.split import Split
from wcst.networks.training.accuracy import accuracy_of, predict, prediction_counts, unbiased_accuracy
from wcst.networks.training.checkpoint import Checkpoint
from wcst.networks.training.device import Device
from wcst.networks.training.inference import recompute_statistics
from wcst.networks.training.loop import History, Repair, train
from wcst.networks.training.settings import TrainSettings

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
    longer: Sequence[int] = (),
    most_error: float = 0.05,
    seed: int = 0,
    device: Device = None,
    checkpoint: Checkpoint | None = None,
) -> PreferenceRun:
    """While it has not learned its task, the run goes on to each of the `longer` numbers of epochs."""
    curve_epochs = _curve_epochs([settings.epochs, *longer], curve_points)
    # The diagonal has few of the cells, and would get too few pictures from an even share.
    agreeing = split.test.on_diagonal
    some_test_pictures = split.test[agreeing].thinned(curve_pictures) + split.test[~agreeing].thinned(
        curve_pictures
    )

    outcomes: dict[int, PreferenceRun] = {}

    def watch(epoch: int) -> dict[str, float] | None:
        if epoch not in curve_epochs:
            return None
        recompute_statistics(model, split.diagonal, most_batches=1)
        return unbiased_accuracy(model, some_test_pictures)

    def has_not_learned(history: History) -> bool:
        recompute_statistics(model, split.diagonal)
        found = outcomes[len(history.steps)] = _outcome(model, split, history, most_error)
        return not found.learned

    history = train(
        model,
        split.diagonal,
        settings,
        watch=watch,
        seed=seed,
        device=device,
        checkpoint=checkpoint,
        repair=Repair(longer, has_not_learned),
    )
    return outcomes.get(len(history.steps)) or _outcome(model, split, history, most_error)


def _curve_epochs(ends: list[int], points: int) -> set[int]:
    """Most of the change comes early, so the points crowd there. Each repair adds those of its own length."""
    shares = np.linspace(0, 1, points) ** 1.5
    epochs = {
        round(share * end) for start, end in pairwise([-1, *ends]) for share in shares if share * end > start
    }
    return epochs - {ends[-1]}


def _outcome(model: nn.Module, split: Split, history: History, most_error: float) -> PreferenceRun:
    epochs = len(history.losses)
    predicted = predict(model, split.test)
    accuracies = accuracy_of(split.test, predicted)
    error = float(np.mean(predict(model, split.diagonal) != split.diagonal.labels))
    fits = error < most_error + unavoidable_error(split.diagonal)
    learned = fits and accuracies["diagonal"] > 1 / split.classes + _ROUNDING
    curve = [*(point for point in history.watched if point[0] < epochs), (epochs, accuracies)]
    return PreferenceRun(
        model, epochs, error, learned, accuracies, prediction_counts(split.test, predicted), curve
    )


def unavoidable_error(part: Part) -> float:
    """That of a model which reads every cue perfectly. It is 0 unless a predictivity is under 1."""
    labels_by_cell = pd.crosstab(part.cell_numbers, part.labels)
    return 1 - float(labels_by_cell.max(axis=1).sum()) / len(part)
