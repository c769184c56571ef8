"""The loss surface around a solution (the paper's Figure 4, after Li et al., 2018)."""

import itertools
import re

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from wcst.errors import InputError
from wcst.networks.probing.evaluator import Loss, Statistics, probing
from wcst.networks.probing.vectors import gaussian, pieces, trainable, vector_of
from wcst.networks.training.checkpoint import Checkpoint
from wcst.networks.training.device import Device, choose_device
from wcst.networks.training.pictures import Data, on_device
from wcst.networks.training.settings import Precision

_NO_FILTER = re.compile(r"bias|(cls|class|dist|reg)\w*token|pos\w*emb|position", re.IGNORECASE)


def filter_direction(model: nn.Module, *seed: int, at: Tensor | None = None) -> Tensor:
    """A random direction in which each filter has the norm of the model's, or of the vector `at`.

    Biases, normalisation parameters, class tokens and position embeddings get none.
    """
    parts, named, layers = [], trainable(model), dict(model.named_modules())
    values = pieces(vector_of(model) if at is None else at, list(named.values()))
    for index, (name, weights) in enumerate(zip(named, values, strict=True)):
        owner = layers[name.rpartition(".")[0]]
        if weights.ndim < 2 or _NO_FILTER.search(name) or isinstance(owner, nn.LayerNorm | nn.RMSNorm):
            parts.append(weights.new_zeros(weights.numel()))
            continue
        filters = weights.flatten(1)
        noise = gaussian(filters, *seed, index)
        parts.append((noise * filters.norm(dim=1, keepdim=True) / noise.norm(dim=1, keepdim=True)).flatten())
    return torch.cat(parts)


def loss_surface(
    model: nn.Module,
    data: Data,
    *,
    points: int = 51,
    span: float = 2.0,
    seed: int = 0,
    loss: Loss = nn.functional.cross_entropy,
    statistics: Statistics = "batch",
    precision: Precision = "float32",
    device: Device = None,
    shard: slice = slice(None),
    checkpoint: Checkpoint | None = None,
) -> pd.DataFrame:
    """`x`, `y` and `loss` over a grid on [−span, span]². An overflow is `inf`. `shard` picks grid points."""
    if points < 1 or not span > 0:
        raise InputError("loss_surface needs one or more points, and a span above 0.")
    pictures = on_device(data, choose_device(device))
    steps = (np.linspace(-span, span, points).round(12) + 0.0).tolist()
    grid = list(itertools.product(steps, steps))[shard]
    with (
        probing(model, pictures, loss, statistics, precision=precision) as evaluator,
        evaluator.repeating(lambda vector: evaluator.loss(vector, pictures)) as loss_at,
    ):
        across, along = (filter_direction(evaluator.model, seed, axis) for axis in (0, 1))

        def measure(point: tuple[float, float]) -> Tensor:
            x, y = point
            return loss_at(evaluator.centre + x * across + y * along)

        losses = (checkpoint or Checkpoint()).sweep(grid, measure)
    return pd.DataFrame(grid, columns=["x", "y"]).assign(loss=losses)
