"""The trace of the Hessian by Hutchinson's estimator."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from wcst.errors import InputError
from wcst.probes.evaluator import Evaluator, Loss, Statistics, drawn, probing
from wcst.probes.vectors import gaussian, pieces
from wcst.training.checkpoint import Checkpoint
from wcst.training.device import Device, choose_device
from wcst.training.inference import forward, outputs
from wcst.training.pictures import Data, Pictures, on_device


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
    sample: int | None = None,
    seed: int = 0,
    loss: Loss = nn.functional.cross_entropy,
    statistics: Statistics = "frozen",
    device: Device = None,
    checkpoint: Checkpoint | None = None,
) -> Trace:
    """The mean of vᵀHv over random vectors of ±1, in eval mode. With `sample`, each gets fresh pictures."""
    if probes < 2:
        raise InputError("hessian_trace needs two or more probes for a standard error.")
    pictures = on_device(data, choose_device(device))
    # Only the plain attention kernel has a second derivative.
    with probing(model, pictures, loss, statistics) as evaluator, sdpa_kernel(SDPBackend.MATH):
        centre, parameters = evaluator.centre, evaluator.parameters
        _check_gradients(evaluator, pictures[:2])

        def quadratic_form(number: int) -> float:
            probe = pieces(gaussian(centre, seed, number).sign(), parameters)
            own, total = drawn(pictures, sample, seed, number), centre.new_zeros((), dtype=torch.float64)
            for rows in evaluator.batches(own):
                evaluator.at(centre)  # Drops what a layer has cached, with the last batch's graph.
                with evaluator.measuring(evaluator.model), torch.enable_grad():
                    labels = own.labels[rows]
                    slope = _along(loss(forward(evaluator.model, own, rows), labels), parameters, probe, True)
                    total += _along(slope, parameters, probe, False).double() * len(labels)
            return total.item() / len(own)

        values = np.array((checkpoint or Checkpoint()).sweep(range(probes), quadratic_form, "probes"))
    return Trace(float(values.mean()), float(values.std(ddof=1)) / math.sqrt(probes), len(centre))


def _along(value: Tensor, parameters: list[nn.Parameter], probe: list[Tensor], again: bool) -> Tensor:
    """The derivative of `value` in the probe's direction."""
    try:
        gradients = torch.autograd.grad(value, parameters, create_graph=again, materialize_grads=True)
    except torch.OutOfMemoryError:
        raise
    except RuntimeError as error:
        raise InputError(
            f"The model has no second derivative ({str(error).splitlines()[0]}). mean_curvature needs none."
        ) from error
    return torch.stack([(g * v).sum() for g, v in zip(gradients, probe, strict=True)]).sum()


def _check_gradients(evaluator: Evaluator, few: Pictures) -> None:
    """A parameter without a gradient counts as flat, which is right only if the outputs ignore it."""
    centre, parameters = evaluator.centre, evaluator.parameters
    evaluator.at(centre)
    with evaluator.measuring(evaluator.model), torch.enable_grad():
        total = forward(evaluator.model, few, slice(None)).sum()
    reached = _leaves(total)
    hidden = [centre.new_full((each.numel(),), id(each) not in reached) for each in parameters]
    moved = centre + torch.cat(hidden) * gaussian(centre, 0)
    if not torch.allclose(outputs(evaluator.at(moved), few), outputs(evaluator.at(centre), few), atol=1e-5):
        raise InputError(
            "Some of the model's trainable parameters act without a gradient. Take no_grad and detach out of "
            "its forward, or freeze them with requires_grad_(False)."
        )


def _leaves(value: Tensor) -> set[int]:
    """The ids of the parameters that `value` has a gradient for."""
    seen, waiting = set(), [value.grad_fn]
    while waiting:
        if (node := waiting.pop()) is not None and node not in seen:
            seen.add(node)
            waiting += [source for source, _ in node.next_functions]
    return {id(node.variable) for node in seen if hasattr(node, "variable")}
