"""The trace of the Hessian by Hutchinson's estimator."""

import copy
import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from wcst.errors import InputError
from wcst.probes.evaluator import Loss
from wcst.probes.vectors import gaussian, pieces, trainable, vector_of
from wcst.training.checkpoint import Checkpoint
from wcst.training.device import Device, arithmetic, choose_device
from wcst.training.pictures import Data, on_device


@dataclass(frozen=True)
class Trace:
    trace: float
    standard_error: float
    parameters: int
    """D. The mean curvature tends to trace / 2D."""


def hessian_trace(
    model: nn.Module,
    data: Data,
    *,
    probes: int = 30,
    seed: int = 0,
    loss: Loss = nn.functional.cross_entropy,
    device: Device = None,
    checkpoint: Checkpoint | None = None,
) -> Trace:
    """The mean of vᵀHv over random vectors of ±1, in eval mode."""
    if probes < 2:
        raise InputError("hessian_trace needs two or more probes for a standard error.")
    device = choose_device(device)
    model = copy.deepcopy(model).to(device).eval()
    pictures, centre = on_device(data, device), vector_of(model)
    parameters = list(trainable(model).values())

    def along(value: torch.Tensor, probe: list[torch.Tensor], again: bool) -> torch.Tensor:
        gradients = torch.autograd.grad(value, parameters, create_graph=again, materialize_grads=True)
        return torch.stack([(g * v).sum() for g, v in zip(gradients, probe, strict=True)]).sum()

    def quadratic_form(number: int) -> float:
        probe = pieces(gaussian(centre, seed, number).sign(), parameters)
        total = torch.zeros((), dtype=torch.float64, device=device)
        for rows in pictures.slices():
            labels = pictures.labels[rows]
            slope = along(loss(model(pictures.batch(rows, centre.dtype)), labels), probe, again=True)
            total += along(slope, probe, again=False).double() * len(labels)
        return total.item() / len(pictures)

    # Only the plain attention kernel has a second derivative.
    with torch.enable_grad(), arithmetic(), sdpa_kernel(SDPBackend.MATH):
        values = np.array((checkpoint or Checkpoint()).sweep(range(probes), quadratic_form, "probes"))
    return Trace(float(values.mean()), float(values.std(ddof=1)) / math.sqrt(probes), len(centre))
