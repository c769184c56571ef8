"""Mean curvature by Monte Carlo (the paper's equation C.2)."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import groupby, product

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from wcst.errors import InputError
from wcst.probes.evaluator import Loss, Statistics, drawn, probing
from wcst.probes.vectors import unit_direction
from wcst.training.checkpoint import Checkpoint
from wcst.training.device import Device, choose_device
from wcst.training.pictures import Data, Pictures, on_device

_FLOAT64_BELOW = 0.5  # At smaller radii float32's rounding drowns the difference of losses.
_FLOAT64_OUTPUTS_BELOW = 0.05  # And here so does rounding just the outputs.


def mean_curvature(
    model: nn.Module,
    data: Data,
    radii: Sequence[float],
    *,
    pairs: int = 50,
    sample: int | None = None,
    seed: int = 0,
    loss: Loss = nn.functional.cross_entropy,
    statistics: Statistics = "frozen",
    device: Device = None,
    checkpoint: Checkpoint | None = None,
) -> pd.DataFrame:
    """(E f(θ + εr) − f(θ)) / ε² at each `radius` ε, as `curvature` and its `standard_error`.

    Each direction r is taken with both signs, which cancels the gradient's term. The limit is trace(H) / 2D.
    With `sample`, each pair and the centre with it get that many pictures, drawn afresh.
    """
    if pairs < 2 or not all(0 < radius < math.inf for radius in radii):
        raise InputError("mean_curvature needs two or more pairs, and radii above 0.")
    pictures, checkpoint = on_device(data, choose_device(device)), checkpoint or Checkpoint()

    def rises_at(radii: list[float], dtype: torch.dtype | None) -> list[float]:
        with probing(model, pictures, loss, statistics, dtype) as evaluator:
            if min(radii) < _FLOAT64_OUTPUTS_BELOW and evaluator.output_dtype != torch.float64:
                raise InputError(
                    "The model rounds its outputs to float32, which drowns the curvature at radii under "
                    f"{_FLOAT64_OUTPUTS_BELOW}. Take the cast out of its forward, or use larger radii."
                )
            centre = evaluator.centre
            at_centre = cache(lambda draw: evaluator.loss(centre, drawn(pictures, sample, seed, draw)))

            @lru_cache(1)
            def of_pair(pair: int) -> tuple[Tensor, Pictures]:
                return unit_direction(centre, seed, pair), drawn(pictures, sample, seed, pair)

            def rise(place: tuple[int, float]) -> float:
                pair, radius = place
                direction, own = of_pair(pair)
                step = radius * direction
                both = evaluator.loss(centre + step, own) + evaluator.loss(centre - step, own)
                return (both / 2 - at_centre(pair if sample else 0)) / radius**2

            found = checkpoint.sweep(list(product(range(pairs), radii)), rise, "pairs")
        return np.reshape(found, (pairs, len(radii))).T.ravel().tolist()

    found = []
    for small, alike in groupby(map(float, radii), lambda radius: radius < _FLOAT64_BELOW):
        found += rises_at(list(alike), torch.float64 if small else None)
    rises = np.reshape(found, (len(radii), pairs))
    rows = [
        (radius, row.mean(), row.std(ddof=1) / math.sqrt(pairs) if np.isfinite(row).all() else math.inf)
        for radius, row in zip(radii, rises, strict=True)
    ]
    return pd.DataFrame(rows, columns=["radius", "curvature", "standard_error"])
