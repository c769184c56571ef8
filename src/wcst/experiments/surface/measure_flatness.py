"""The flat radius: how far a solution can move before its loss has risen."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.stats import binom
from torch import nn

from wcst.errors import InputError
from wcst.experiments.surface.measure import filter_direction
from wcst.networks.probing.evaluator import Loss, Statistics, probing
from wcst.networks.training.checkpoint import Checkpoint
from wcst.networks.training.device import Device, choose_device
from wcst.networks.training.pictures import Data, on_device

_FIRST, _NEAREST, _FURTHEST = 0.25, 2.0**-20, 64.0


@dataclass(frozen=True)
class Flatness:
    radius: float
    """The median over directions, in filter norms. It is `inf` if the loss has not risen within 64."""
    low: float
    high: float
    """The ends of a 95% interval for the median, which assumes no distribution."""
    coarse_radius: float
    """The same with one halving less: a control of the search."""
    centre_loss: float


def flat_radius(
    model: nn.Module,
    data: Data,
    *,
    rise: float = 0.5,
    directions: int = 16,
    halvings: int = 4,
    seed: int = 0,
    loss: Loss = nn.functional.cross_entropy,
    statistics: Statistics = "batch",
    device: Device = None,
    checkpoint: Checkpoint | None = None,
) -> Flatness:
    """The distance at which the loss has risen by `rise`, along the directions of a loss surface."""
    if rise <= 0 or directions < 1 or halvings < 1:
        raise InputError("flat_radius needs a rise above 0, and one or more directions and halvings.")
    pictures = on_device(data, choose_device(device))
    with (
        probing(model, pictures, loss, statistics) as evaluator,
        evaluator.repeating(lambda vector: evaluator.loss(vector, pictures)) as loss_at,
    ):
        centre = evaluator.centre
        at_centre = loss_at(centre).item()

        def search(number: int) -> list[float]:
            direction = filter_direction(evaluator.model, seed, number, at=centre)
            return _crossing(
                lambda far: loss_at(centre + far * direction).item() - at_centre - rise, halvings
            )

        coarse, radii = np.sort(
            (checkpoint or Checkpoint()).sweep(range(directions), search, "directions"), 0
        ).T
    outside = _outside_the_interval(directions)
    low, high = (radii[outside], radii[-1 - outside]) if outside >= 0 else (0, math.inf)
    return Flatness(float(np.median(radii)), float(low), float(high), float(np.median(coarse)), at_centre)


def _crossing(excess: Callable[[float], float], halvings: int) -> list[float]:
    """Where `excess` passes 0, by bisection on a log scale, before and after the last halving."""
    found = {_FIRST: excess(_FIRST)}
    step, far = 2 if found[_FIRST] < 0 else 0.5, _FIRST
    while (found[far] < 0) == (found[_FIRST] < 0):
        far *= step
        if not _NEAREST <= far <= _FURTHEST:
            return [math.inf if step > 1 else 0.0] * 2
        found[far] = excess(far)
    inside, beyond = sorted((far / step, far))
    estimates = []
    for halving in range(halvings + 1):
        if halving:
            middle = math.sqrt(inside * beyond)
            found[middle] = excess(middle)
            inside, beyond = (middle, beyond) if found[middle] < 0 else (inside, middle)
        estimates.append(inside + (beyond - inside) * found[inside] / (found[inside] - found[beyond]))
    return estimates[-2:]


def _outside_the_interval(count: int) -> int:
    """How many of the sorted values lie beyond each end of the sign test's interval; −1 if it has no ends."""
    return int(binom.ppf(0.025, count, 0.5)) - 1
