"""The same work by other libraries, which `pip install '.[peers]'` brings."""

import math

import torch
from torch import nn

from benchmarks.baseline import plain
from benchmarks.workload import State, as_tensors, paper_model, sprites
from wcst.networks.training.device import choose_device


def _model_and_data(state: State, pictures: int) -> tuple[nn.Module, tuple[torch.Tensor, ...]]:
    data = tuple(each.to(choose_device()) for each in as_tensors(sprites(pictures)))
    return plain(paper_model("resnet20", state)), data


@torch.no_grad()
def loss_landscapes(state: State, pictures: int, points: int) -> list[float]:
    """It draws directions of its own, so its losses cannot be compared."""
    import loss_landscapes
    from loss_landscapes.metrics import Loss

    model, data = _model_and_data(state, pictures)
    loss_landscapes.random_plane(model.train(), Loss(nn.CrossEntropyLoss(), *data), steps=points)
    return []


def pyhessian(state: State, pictures: int, probes: int) -> list[float]:
    from pyhessian import hessian

    model, data = _model_and_data(state, pictures)
    values = hessian(model, nn.CrossEntropyLoss(), data, cuda=data[0].is_cuda).trace(probes, tol=-math.inf)
    return [sum(values) / len(values)]


def curvlinops(state: State, pictures: int, probes: int) -> list[float]:
    from curvlinops import HessianLinearOperator, hutchinson_trace

    model, data = _model_and_data(state, pictures)
    parameters = list(model.eval().parameters())
    hessian = HessianLinearOperator(
        model, nn.CrossEntropyLoss(), parameters, [data], check_deterministic=False
    )
    return [hutchinson_trace(hessian, probes).item()]
