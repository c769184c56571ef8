"""Training for longer what has failed its control."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from wcst.networks.training.checkpoint import Checkpoint
from wcst.networks.training.settings import TrainSettings

Trained = TypeVar("Trained")


class _Passed(Exception):
    """Leaves the checkpoint's sweep with a trained model, which a checkpoint cannot hold."""

    def __init__(self, trained: Any) -> None:
        self.trained = trained


def with_repairs(
    train: Callable[[TrainSettings, Sequence[int]], Trained],
    passes: Callable[[Trained], bool],
    settings: TrainSettings,
    doublings: int,
    checkpoint: Checkpoint | None = None,
) -> Trained:
    """Train, and while that fails, with twice the epochs. The last try stands regardless.

    `train(settings, longer)` starts afresh and, while its control fails, goes on to each of the `longer`
    epochs. A rate that decays to 0 allows no going on, so each of its tries is a call of its own. The
    checkpoint notes those that failed, so that a job which resumes goes straight to the next.
    """
    epochs = [settings.epochs * 2**doubling for doubling in range(doublings + 1)]
    if settings.can_go_on:
        return train(settings, epochs[1:])

    def fail_or_leave(tried: TrainSettings) -> None:
        trained = train(tried, [])
        if passes(trained):
            raise _Passed(trained)

    *earlier, last = (replace(settings, epochs=count) for count in epochs)
    try:
        (checkpoint or Checkpoint()).sweep(earlier, fail_or_leave, "tries")
    except _Passed as passed:
        return passed.trained
    return train(last, [])
