"""What a researcher would write: an in-memory DataLoader, float32, eager, and probes point by point."""

import copy
import itertools
import time

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch.utils.data import DataLoader, TensorDataset
from torchvision.models import VisionTransformer

from benchmarks.workload import (
    CLASSES,
    State,
    as_tensors,
    paper_model,
    small_model,
    small_training_set,
    sprites,
)
from wcst.data.splits.part import Part
from wcst.experiments.path.measure import Plane
from wcst.experiments.path.measure_curve import Curve
from wcst.experiments.surface.measure import filter_direction
from wcst.networks.probing.vectors import unit_direction
from wcst.networks.training.device import choose_device
from wcst.networks.training.settings import TrainSettings


def plain(model: nn.Module) -> nn.Module:
    return model.to(choose_device(), memory_format=torch.contiguous_format)


def _loader(part: Part, batch: int = 256, shuffle: bool = False) -> DataLoader:
    return DataLoader(TensorDataset(*as_tensors(part)), batch, shuffle)


@torch.no_grad()
def _loss(model: nn.Module, loader: DataLoader) -> float:
    device = choose_device()
    losses = [cross_entropy(model(x.to(device)), y.to(device), reduction="none") for x, y in loader]
    return torch.cat(losses).mean().item()


def _torchvision_vit() -> nn.Module:
    """The paper's ViT as that library computes it, from the same first weights."""
    model = VisionTransformer(64, 8, 12, 3, 192, 768, num_classes=CLASSES)
    model.load_state_dict(paper_model("vit").state_dict())
    return model


def training(name: str, pictures: int, settings: TrainSettings) -> tuple[list[float], list[float]]:
    """Each epoch's seconds and loss."""
    model, device = plain(_torchvision_vit() if name == "vit" else paper_model(name)), choose_device()
    loader = _loader(sprites(pictures), settings.batch_size, True)
    if settings.optimizer == "sgd":
        rates = settings.learning_rate, settings.momentum
        optimizer: torch.optim.Optimizer = torch.optim.SGD(
            model.parameters(), *rates, weight_decay=settings.weight_decay
        )
    else:
        optimizer = torch.optim.Adam(model.parameters(), settings.learning_rate)
    seconds, losses = [], []
    for _ in range(settings.epochs):
        start, total = time.perf_counter(), 0.0
        for x, y in loader:
            loss = cross_entropy(model(x.to(device)), y.to(device))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            total += loss.item() * len(y)
        seconds.append(time.perf_counter() - start)
        losses.append(total / pictures)
    return seconds, losses


def surface(state: State, pictures: int, points: int) -> list[float]:
    """In train mode, which gives BatchNorm each batch's statistics."""
    model, loader = plain(paper_model("resnet20", state)).train(), _loader(sprites(pictures))
    centre = parameters_to_vector(model.parameters()).detach()
    across, along = (filter_direction(model, 0, axis) for axis in (0, 1))
    losses = []
    for x, y in itertools.product(np.linspace(-0.5, 0.5, points), repeat=2):
        vector_to_parameters(centre + x * across + y * along, model.parameters())
        losses.append(_loss(model, loader))
    return losses


def curvature(state: State, pictures: int, radius: float, pairs: int, seed: int) -> list[float]:
    """On all pictures, and with wcst's ± pairs: what those save over one-sided samples is left out."""
    data = small_training_set(pictures)
    model, loader = plain(small_model(state)).train(), _loader(data[np.random.permutation(pictures)])
    centre, at_centre, rises = parameters_to_vector(model.parameters()).detach(), _loss(model, loader), []
    for pair, sign in itertools.product(range(pairs), (1, -1)):
        vector_to_parameters(centre + sign * radius * unit_direction(centre, seed, pair), model.parameters())
        rises.append((_loss(model, loader) - at_centre) / radius**2)
    by_pair = np.reshape(rises, (pairs, 2)).mean(axis=1)
    return [by_pair.mean(), by_pair.std(ddof=1) / np.sqrt(pairs)]


def planes(curve: Curve, pictures: int, points: int) -> list[float]:
    """Fresh statistics at each point, then the diagonal loss and a pass for each cue's loss."""
    blank, plane, half = plain(paper_model("resnet20")), Plane(curve.to(choose_device())), pictures // 2
    x, y = as_tensors(sprites(pictures))
    everything, diagonal, full = (
        DataLoader(TensorDataset(x[rows], y[rows]), 256, shuffle)
        for rows, shuffle in ((slice(None), True), (slice(half), False), (slice(half, None), False))
    )
    losses = []
    for point in plane.grid(points):
        model = copy.deepcopy(blank)
        vector_to_parameters(plane.at(*point), model.parameters())
        torch.optim.swa_utils.update_bn(everything, model, choose_device())
        losses += [_loss(model.eval(), loader) for loader in (diagonal, full, full)]
    return losses
