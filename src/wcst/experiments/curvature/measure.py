"""Mean curvature by Monte Carlo (the paper's equation C.2)."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import groupby, product

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from wcst.errors import InputError
from wcst.networks.probing.evaluator import Loss, Statistics, drawn_rows, probing
from wcst.networks.probing.vectors import unit_direction
from wcst.networks.training.checkpoint import Checkpoint
from wcst.networks.training.device import Device, choose_device
from wcst.networks.training.inference import shuffled
from wcst.networks.training.pictures import Data, on_device

_FLOAT64_BELOW = 0.5  # At smaller radii float32's rounding drowns the difference of losses.
_FLOAT64_OUTPUTS_BELOW = 0.05  # And here so does rounding just the outputs.


def mean_curvature(
    model: nn.Module,
    data: Data,
    radii: Sequence[float],
    *,
    pairs: int = 50,
    sample: int | None = 256,
    seed: int = 0,
    loss: Loss = nn.functional.cross_entropy,
    statistics: Statistics = "batch",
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
    is_sampled = sample is not None and sample < len(pictures)

    def rises_at(radii: list[float], dtype: torch.dtype | None) -> list[float]:
        with probing(model, pictures, loss, statistics, dtype) as evaluator:
            if min(radii) < _FLOAT64_OUTPUTS_BELOW and evaluator.output_dtype != torch.float64:
                raise InputError(
                    "The model rounds its outputs to float32, which drowns the curvature at radii under "
                    f"{_FLOAT64_OUTPUTS_BELOW}. Take the cast out of its forward, or use larger radii."
                )
            centre = evaluator.centre

            def loss_on(vector: Tensor, rows: Tensor) -> Tensor:
                """The rows are an argument so that one CUDA graph serves every sample."""
                return evaluator.loss(vector, pictures[rows] if is_sampled else pictures)

            @lru_cache(1)
            def sample_of(draw: int) -> tuple[Tensor, Tensor]:
                """The rows, and the loss on them at the centre."""
                rows = drawn_rows(pictures, sample or 0, seed, draw) if is_sampled else shuffled(pictures)
                return rows, loss_at(centre, rows)

            direction_of = lru_cache(1)(partial(unit_direction, centre, seed))

            def rise(place: tuple[int, float]) -> Tensor:
                pair, radius = place
                rows, at_centre = sample_of(pair if is_sampled else 0)
                step = radius * direction_of(pair)
                both = loss_at(centre + step, rows) + loss_at(centre - step, rows)
                return (both / 2 - at_centre) / radius**2

            with evaluator.repeating(loss_on) as loss_at:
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
