"""The loss surface around a solution (the paper's Figure 4, after Li et al., 2018)."""

import itertools
import re

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from wcst.probes.evaluator import Evaluator, Loss
from wcst.probes.vectors import gaussian, trainable
from wcst.training.checkpoint import Checkpoint
from wcst.training.device import Device
from wcst.training.pictures import Data, on_device

_NO_FILTER = re.compile(r"bias|(cls|class|dist|reg)\w*token|pos\w*emb|position", re.IGNORECASE)


def filter_direction(model: nn.Module, *seed: int) -> Tensor:
    """A random direction in which each filter has the norm of the model's.

    Biases, normalisation parameters, class tokens and position embeddings get none.
    """
    parts = []
    for index, (name, parameter) in enumerate(trainable(model).items()):
        weights = parameter.detach()
        owner = model.get_submodule(name.rpartition(".")[0])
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
    device: Device = None,
    shard: slice = slice(None),
    checkpoint: Checkpoint | None = None,
) -> pd.DataFrame:
    """`x`, `y` and `loss` over a grid on [−span, span]². An overflow is `inf`. `shard` picks grid points."""
    evaluator = Evaluator(model, device)
    pictures = on_device(data, evaluator.device)
    across, along = (filter_direction(model, seed, axis).to(evaluator.device) for axis in (0, 1))

    def measure(point: tuple[float, float]) -> list[float]:
        x, y = point
        return [x, y, evaluator.loss(evaluator.centre + x * across + y * along, pictures, loss)]

    steps = (np.linspace(-span, span, points).round(12) + 0.0).tolist()
    grid = list(itertools.product(steps, steps))[shard]
    return pd.DataFrame((checkpoint or Checkpoint()).sweep(grid, measure), columns=["x", "y", "loss"])
