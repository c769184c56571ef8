"""Solutions biased to one cue (the paper's section 3.2)."""

import math
import zlib
from dataclasses import dataclass, field

import numpy as np
from torch import nn

from wcst.data.splits.split import Split
from wcst.experiments.ranking import is_top
from wcst.networks.probing.evaluator import mean_loss
from wcst.networks.training.accuracy import unbiased_accuracy
from wcst.networks.training.checkpoint import Checkpoint
from wcst.networks.training.device import Device, device_of
from wcst.networks.training.inference import outputs
from wcst.networks.training.loop import train
from wcst.networks.training.pictures import on_device
from wcst.networks.training.settings import TrainSettings

_DESCRIPTION_POINTS = 100
_SOLVING = TrainSettings(epochs=30, batch_size=256, schedule="linear")


@dataclass(frozen=True)
class Solution:
    epochs: int
    training_error: float
    accuracies: dict[str, float]
    converged: bool
    """The error on `diagonal` is under the threshold, and the cue is the top one on `test`."""
    diagonal_error: float = float("nan")
    final_loss: float = float("nan")
    """On all its training pictures. A lower loss alone makes a minimum look flatter."""
    description: list[tuple[int, float]] = field(default_factory=list, repr=False)
    """Pictures seen, and the summed loss in nats that it had on them before it learned from them.

    That is the first epoch alone: in a later one it has seen them.
    """


def train_solution(
    model: nn.Module,
    split: Split,
    cue: str,
    settings: TrainSettings = _SOLVING,
    *,
    diagonal_error: float = 0.01,
    seed: int = 0,
    device: Device = None,
    checkpoint: Checkpoint | None = None,
) -> Solution:
    """Train `model` in place into θ_k: on `diagonal` and `full` together, labelled by `cue`.

    To converge, its error on `diagonal` must end under `diagonal_error`.
    """
    data = (split.diagonal + split.full).labelled_by(cue)
    history = train(model, data, settings, seed=seed, device=device, checkpoint=checkpoint)
    pictures = on_device(data, device_of(model))
    logits = outputs(model, pictures)
    wrong = (logits.argmax(1) != pictures.labels).double()
    error, on_diagonal = wrong.mean().item(), wrong[: len(split.diagonal)].mean().item()
    accuracies = unbiased_accuracy(model, split.test)
    sums = np.cumsum([(0, 0.0), *history.steps[: math.ceil(len(data) / settings.batch_size)]], axis=0)
    kept = np.unique(np.linspace(0, len(sums) - 1, _DESCRIPTION_POINTS).round().astype(int))
    return Solution(
        len(history.losses),
        error,
        accuracies,
        on_diagonal < diagonal_error and is_top(cue, accuracies),
        on_diagonal,
        mean_loss(logits, pictures.labels).item(),
        [(int(seen), float(nats)) for seen, nats in sums[kept]],
    )


def own_seed(repeat: int, cue: str, twin: bool = False) -> int:
    """A seed for one solution. Two that began alike are joined by a flat line, whatever they learned."""
    return zlib.crc32(f"{repeat} {twin} {cue}".encode())
