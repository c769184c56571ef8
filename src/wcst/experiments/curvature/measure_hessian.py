"""The trace of the Hessian by Hutchinson's estimator."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from wcst.errors import InputError, is_gpu_full
from wcst.networks.probing.evaluator import Evaluator, Loss, Statistics, drawn_rows, probing
from wcst.networks.probing.vectors import gaussian, pieces
from wcst.networks.training.checkpoint import Checkpoint
from wcst.networks.training.device import Device, choose_device
from wcst.networks.training.inference import forward, outputs
from wcst.networks.training.pictures import Data, Pictures, on_device

_PROBES_KEPT_UP_TO = 1 << 26  # Numbers in all. Beyond it they are drawn again for each batch.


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
    sample: int | None = 256,
    seed: int = 0,
    loss: Loss = nn.functional.cross_entropy,
    statistics: Statistics = "batch",
    device: Device = None,
    checkpoint: Checkpoint | None = None,
) -> Trace:
    """The mean of vᵀHv over random vectors of ±1, in eval mode. With `sample`, each gets fresh pictures."""
    if probes < 2:
        raise InputError("hessian_trace needs two or more probes for a standard error.")
    pictures = on_device(data, choose_device(device))
    with (
        # Second derivatives mix the two layouts, which makes channels_last the slower one.
        probing(model, pictures, loss, statistics, layout=torch.contiguous_format) as evaluator,
        sdpa_kernel(SDPBackend.MATH),  # The only attention kernel that has them.
    ):
        _check_gradients(evaluator, pictures[:2])
        sweep = (checkpoint or Checkpoint()).sweep
        if sample is not None and sample < len(pictures):

            def on_a_sample(number: int) -> float:
                own = pictures[drawn_rows(pictures, sample, seed, number)]
                return _summed(evaluator, own, loss, seed, [number])[0]

            values = np.array(sweep(range(probes), on_a_sample, "probes")) / sample
        else:

            def on_a_batch(rows: Tensor) -> list[float]:
                return _summed(evaluator, pictures[rows], loss, seed, range(probes))

            values = np.sum(sweep(evaluator.batches(pictures), on_a_batch, "batches"), 0) / len(pictures)
    return Trace(float(values.mean()), float(values.std(ddof=1)) / math.sqrt(probes), len(evaluator.centre))


def _summed(
    evaluator: Evaluator, pictures: Pictures, loss: Loss, seed: int, numbers: Sequence[int]
) -> list[float]:
    """vᵀHv summed over the pictures, for each probe. All share one gradient's graph."""
    centre, parameters = evaluator.centre, evaluator.parameters

    @lru_cache(_PROBES_KEPT_UP_TO // len(centre) or 1)
    def probe(number: int) -> list[Tensor]:
        return pieces(gaussian(centre, seed, number).sign(), parameters)

    def of_rows(rows: Tensor | slice) -> Tensor:
        evaluator.at(centre)  # Drops what a layer has cached, with the last batch's graph.
        with evaluator.measuring(evaluator.model), torch.enable_grad():
            labels = pictures.labels[rows]
            gradient = _gradient(loss(forward(evaluator.model, pictures, rows), labels), parameters, True)
            slopes = (_along(gradient, probe(number)) for number in numbers)
            bends = [
                _along(_gradient(slope, parameters, False), probe(number))
                for slope, number in zip(slopes, numbers, strict=True)
            ]
        return torch.stack(bends).double() * len(labels)

    return torch.stack(evaluator.over(pictures, of_rows, pictures.at_once(True))).sum(0).tolist()


def _gradient(value: Tensor, parameters: list[nn.Parameter], again: bool) -> Sequence[Tensor]:
    try:
        return torch.autograd.grad(
            value, parameters, retain_graph=True, create_graph=again, materialize_grads=True
        )
    except RuntimeError as error:
        if is_gpu_full(error):
            raise
        raise InputError(
            f"The model has no second derivative ({str(error).splitlines()[0]}). mean_curvature needs none."
        ) from error


def _along(gradient: Sequence[Tensor], probe: list[Tensor]) -> Tensor:
    return torch.stack([(g * v).sum() for g, v in zip(gradient, probe, strict=True)]).sum()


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
