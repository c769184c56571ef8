"""Mean curvature by Monte Carlo (the paper's equation C.2)."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
import torch
from torch import nn

from wcst.errors import InputError
from wcst.probes.evaluator import Evaluator, Loss
from wcst.probes.vectors import unit_direction
from wcst.training.checkpoint import Checkpoint
from wcst.training.device import Device, choose_device
from wcst.training.pictures import Data, on_device

_FLOAT64_BELOW = 0.5  # At smaller radii float32's rounding drowns the difference of losses.


def mean_curvature(
    model: nn.Module,
    data: Data,
    radii: Sequence[float],
    *,
    pairs: int = 50,
    seed: int = 0,
    loss: Loss = nn.functional.cross_entropy,
    device: Device = None,
    checkpoint: Checkpoint | None = None,
) -> pd.DataFrame:
    """(E f(θ + εr) − f(θ)) / ε² at each `radius` ε, as `curvature` and its `standard_error`.

    Each direction r is taken with both signs, which cancels the gradient's term. The limit is trace(H) / 2D.
    """
    if pairs < 2 or any(radius <= 0 for radius in radii):
        raise InputError("mean_curvature needs two or more pairs, and radii above 0.")
    pictures = on_device(data, choose_device(device))

    @cache
    def prepared(dtype: torch.dtype | None) -> tuple[Evaluator, float]:
        evaluator = Evaluator(model, device, dtype)
        return evaluator, evaluator.loss(evaluator.centre, pictures, loss)

    def rise(draw: tuple[float, int]) -> float:
        radius, pair = draw
        evaluator, at_centre = prepared(torch.float64 if radius < _FLOAT64_BELOW else None)
        step = radius * unit_direction(evaluator.centre, seed, pair)
        both = sum(evaluator.loss(evaluator.centre + sign * step, pictures, loss) for sign in (1, -1))
        return (both / 2 - at_centre) / radius**2

    draws = [(float(radius), pair) for radius in radii for pair in range(pairs)]
    rises = np.reshape((checkpoint or Checkpoint()).sweep(draws, rise, "pairs"), (len(radii), pairs))
    rows = [
        (radius, row.mean(), row.std(ddof=1) / math.sqrt(pairs) if np.isfinite(row).all() else math.inf)
        for radius, row in zip(radii, rises, strict=True)
    ]
    return pd.DataFrame(rows, columns=["radius", "curvature", "standard_error"])
