"""A quadratic Bezier curve between two solutions (Garipov et al., 2018), for any model."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import torch
from torch import Tensor, nn

from wcst.errors import InputError
from wcst.networks.probing.evaluator import probing
from wcst.networks.probing.vectors import as_parameter, pieces, trainable, vector_of
from wcst.networks.training.checkpoint import Checkpoint
from wcst.networks.training.device import Device, choose_device
from wcst.networks.training.loop import History, Repair, train
from wcst.networks.training.pictures import Data, on_device
from wcst.networks.training.settings import TrainSettings

_STILL_FALLING = 0.2
_SMALL_LOSS = 0.01


@dataclass(frozen=True)
class Curve:
    """Three parameter vectors: the two ends, and the point that bends the curve."""

    start: Tensor
    bend: Tensor
    end: Tensor

    def at(self, t: float | Tensor) -> Tensor:
        return (1 - t) ** 2 * self.start + 2 * t * (1 - t) * self.bend + t**2 * self.end

    def to(self, device: torch.device) -> "Curve":
        return Curve(self.start.to(device), self.bend.to(device), self.end.to(device))


@dataclass(frozen=True)
class BentCurve:
    curve: Curve
    epochs: int
    settled: bool
    """Its loss had stopped falling when its training ended."""


class _AtRandomPlace(nn.Module):
    """Runs a model at a random point of the curve. Only the bend is trained."""

    start: Tensor
    end: Tensor

    def __init__(self, first: nn.Module, end: Tensor) -> None:
        super().__init__()
        self.register_buffer("start", vector_of(first), persistent=False)
        self.register_buffer("end", end.to(self.start), persistent=False)
        self.bend = nn.Parameter((self.start + self.end) / 2)
        self._names = list(trainable(first))
        self.model = first  # Its own parameters get no gradient, and so stay put.

    def forward(self, x: Tensor) -> Tensor:
        vector = Curve(self.start, self.bend, self.end).at(torch.rand((), device=x.device))
        like = [self.model.get_parameter(name) for name in self._names]
        weights = dict(zip(self._names, map(as_parameter, pieces(vector, like), like), strict=True))
        return torch.func.functional_call(self.model, weights, (x,))


def train_curve(
    first: nn.Module,
    second: nn.Module,
    diagonal: Data,
    settings: TrainSettings,
    *,
    seed: int = 0,
    device: Device = None,
    checkpoint: Checkpoint | None = None,
) -> Curve:
    """Bend the line between two models of one architecture until the loss along it is low."""
    return bend_curve(
        first, second, diagonal, settings, seed=seed, device=device, checkpoint=checkpoint
    ).curve


def bend_curve(
    first: nn.Module,
    second: nn.Module,
    diagonal: Data,
    settings: TrainSettings,
    *,
    longer: Sequence[int] = (),
    seed: int = 0,
    device: Device = None,
    checkpoint: Checkpoint | None = None,
) -> BentCurve:
    """`train_curve`, with how it ended. Until it settles, it goes on to each of the `longer` epochs."""

    def is_falling(history: History) -> bool:
        return not has_settled([summed / size for size, summed in history.steps])

    pictures = on_device(diagonal, choose_device(device))
    with probing(first, pictures) as evaluator:
        _check_ends(evaluator.model, second)
        walker = _AtRandomPlace(evaluator.model, vector_of(second))
        history = train(
            walker,
            pictures,
            settings,
            seed=seed,
            device=device,
            checkpoint=checkpoint,
            repair=Repair(longer, is_falling),
        )
    curve = Curve(walker.start, walker.bend.detach(), walker.end)
    return BentCurve(curve, len(history.losses), not is_falling(history))


def has_settled(losses: list[float]) -> bool:
    """Whether the last quarter of the steps' losses is, on average, less than a fifth under the one before.

    Once a curve fits every picture, its loss goes on shrinking by such shares for ever, so a small one is
    settled too.
    """
    quarter = len(losses) // 4
    if not quarter:
        return False
    before, last = fmean(losses[-2 * quarter : -quarter]), fmean(losses[-quarter:])
    return last > (1 - _STILL_FALLING) * before or last < _SMALL_LOSS


def _check_ends(first: nn.Module, second: nn.Module) -> None:
    ones, others = list(first.parameters()), list(second.parameters())
    if [(one.shape, one.requires_grad) for one in ones] != [(one.shape, one.requires_grad) for one in others]:
        raise InputError("A curve's two models must have one architecture, with the same parts frozen.")
    for one, other in zip(ones, others, strict=True):
        if not one.requires_grad and not torch.equal(one, other.to(one)):
            raise InputError(
                "A curve's two models differ in frozen parameters. Call requires_grad_() on both."
            )
