"""Training again, for longer, what has failed its control."""

from collections.abc import Callable
from typing import Any, TypeVar

from wcst.networks.training.checkpoint import Checkpoint

Trained = TypeVar("Trained")


class _Passed(Exception):
    """Leaves the checkpoint's sweep with a trained model, which a checkpoint cannot hold."""

    def __init__(self, trained: Any) -> None:
        self.trained = trained


def with_repairs(
    train: Callable[[int], Trained],
    passes: Callable[[Trained], bool],
    epochs: int,
    doublings: int,
    checkpoint: Checkpoint | None = None,
) -> Trained:
    """`train(epochs)`, and while that fails, afresh with twice the epochs. The last try stands regardless.

    The checkpoint notes each try that failed, so that a job which resumes goes straight to the next.
    """

    def fail_or_leave(tried_epochs: int) -> None:
        trained = train(tried_epochs)
        if passes(trained):
            raise _Passed(trained)

    *earlier, last = (epochs * 2**doubling for doubling in range(doublings + 1))
    try:
        (checkpoint or Checkpoint()).sweep(earlier, fail_or_leave, "tries")
    except _Passed as passed:
        return passed.trained
    return train(last)
