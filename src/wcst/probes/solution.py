"""Solutions biased to one cue (the paper's section 3.2)."""

from dataclasses import dataclass

from torch import nn

from wcst.ranking import is_top
from wcst.splits.split import Split
from wcst.training.accuracy import unbiased_accuracy
from wcst.training.checkpoint import Checkpoint
from wcst.training.device import Device, device_of
from wcst.training.inference import error_rate
from wcst.training.loop import train
from wcst.training.pictures import on_device
from wcst.training.settings import SOLVING, TrainSettings


@dataclass(frozen=True)
class Solution:
    epochs: int
    training_error: float
    accuracies: dict[str, float]
    converged: bool
    """The error got under the threshold, and the cue is the top one on `test`."""


def train_solution(
    model: nn.Module,
    split: Split,
    cue: str,
    settings: TrainSettings = SOLVING,
    *,
    seed: int = 0,
    device: Device = None,
    checkpoint: Checkpoint | None = None,
) -> Solution:
    """Train `model` in place into θ_k: on `diagonal` and `full` together, labelled by `cue`."""
    data = (split.diagonal + split.full).labelled_by(cue)
    history = train(model, data, settings, seed=seed, device=device, checkpoint=checkpoint)
    error = error_rate(model, on_device(data, device_of(model)))
    accuracies = unbiased_accuracy(model, split.test)
    return Solution(
        len(history.losses), error, accuracies, settings.solves(error) and is_top(cue, accuracies)
    )
