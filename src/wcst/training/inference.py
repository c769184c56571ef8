"""Running a model without training it."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from wcst.training.device import arithmetic, device_of
from wcst.training.pictures import Data, Pictures, on_device

_STATISTICS_BATCH = 256


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Eval mode in full float32, after which every layer is back in the mode that it had."""
    modes = [(module, module.training) for module in model.modules()]
    model.eval()
    try:
        with torch.no_grad(), arithmetic():
            yield
    finally:
        for module, training in modes:
            module.training = training


def outputs(model: nn.Module, pictures: Pictures) -> Tensor:
    dtype = next(model.parameters(), torch.empty(0)).dtype
    with evaluating(model):
        return torch.cat([model(pictures.batch(rows, dtype)) for rows in pictures.slices()])


def error_rate(model: nn.Module, pictures: Pictures) -> float:
    return (outputs(model, pictures).argmax(1) != pictures.labels).double().mean().item()


def recompute_statistics(model: nn.Module, data: Data, most_batches: int | None = None) -> None:
    """Set BatchNorm's statistics to those of `data`. Running averages lag behind in short runs."""
    layers = [module for module in model.modules() if isinstance(module, _BatchNorm)]
    if not layers:
        return
    pictures = on_device(data, device_of(model))
    # Parts are sorted by cell, and a batch's variance is right only if it mixes them.
    order = torch.randperm(len(pictures), generator=torch.Generator().manual_seed(0))
    batches = order.to(device_of(model)).tensor_split(-(-len(order) // _STATISTICS_BATCH))
    momenta = [layer.momentum for layer in layers]
    with evaluating(model):
        for layer in layers:
            layer.reset_running_stats()
        for count, rows in enumerate(batches[:most_batches], start=1):
            for layer in layers:
                layer.training, layer.momentum = True, 1 / count
            model(pictures.batch(rows))
    for layer, momentum in zip(layers, momenta, strict=True):
        layer.momentum = momentum
