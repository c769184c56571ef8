"""A quadratic Bezier curve between two solutions (Garipov et al., 2018), for any model."""

import copy
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from wcst.probes.vectors import pieces, trainable, vector_of
from wcst.training.checkpoint import Checkpoint
from wcst.training.device import Device
from wcst.training.loop import train
from wcst.training.pictures import Data
from wcst.training.settings import TrainSettings


@dataclass(frozen=True)
class Curve:
    """Three parameter vectors: the two ends, and the point that bends the curve."""

    start: Tensor
    bend: Tensor
    end: Tensor

    def at(self, t: float) -> Tensor:
        return (1 - t) ** 2 * self.start + 2 * t * (1 - t) * self.bend + t**2 * self.end

    def to(self, device: torch.device) -> "Curve":
        return Curve(self.start.to(device), self.bend.to(device), self.end.to(device))


class _AtRandomPlace(nn.Module):
    """Runs a model at a random point of the curve. Only the bend is trained."""

    start: Tensor
    end: Tensor

    def __init__(self, first: nn.Module, second: nn.Module) -> None:
        super().__init__()
        self.register_buffer("start", vector_of(first), persistent=False)
        self.register_buffer("end", vector_of(second).to(self.start), persistent=False)
        self.bend = nn.Parameter((self.start + self.end) / 2)
        self._names = list(trainable(first))
        self.model = copy.deepcopy(first).requires_grad_(False)

    def forward(self, x: Tensor) -> Tensor:
        vector = Curve(self.start, self.bend, self.end).at(torch.rand(()).item())
        like = [self.model.get_parameter(name) for name in self._names]
        weights = {
            name: piece if own.is_contiguous() else torch.empty_like(own).copy_(piece)  # Keeps channels_last.
            for name, own, piece in zip(self._names, like, pieces(vector, like), strict=True)
        }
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
    walker = _AtRandomPlace(first, second)
    train(walker, diagonal, settings, seed=seed, device=device, checkpoint=checkpoint)
    return Curve(walker.start, walker.bend.detach(), walker.end)
