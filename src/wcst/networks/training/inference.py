"""Running a model without training it."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from wcst.errors import InputError, is_gpu_full
from wcst.networks.training.arithmetic import arithmetic
from wcst.networks.training.device import device_of
from wcst.networks.training.memory import in_batches
from wcst.networks.training.pictures import Data, Pictures, on_device

STATISTICS_BATCH = 256


def logits_of(output: Any, classes: int | None = None) -> Tensor:
    """The logits in what a model returns: a tensor, a mapping or object with `logits`, or a tuple.

    Among several tensors with a row a picture, they are the only one with `classes` columns, or for two
    classes the only one with a single score. Failing that, they are the only table.
    """
    if isinstance(output, Tensor):
        return output
    named = output.get("logits") if isinstance(output, Mapping) else getattr(output, "logits", None)
    if isinstance(named, Tensor):
        return named
    parts = output.values() if isinstance(output, Mapping) else output
    if isinstance(output, Mapping | tuple | list) and not hasattr(output, "last_hidden_state"):
        scores = [part for part in parts if isinstance(part, Tensor) and part.is_floating_point()]
        widths = {id(part): part[0].numel() for part in scores if part.ndim in (1, 2)}
        for fitting in ({classes}, {1} if classes == 2 else set(), set(widths.values()) - {1}, {1}):
            if found := [part for part in scores if widths.get(id(part), 0) in fitting]:
                if len(found) == 1:
                    return found[0]
                break
    keys = f" with {', '.join(map(str, output))}" if isinstance(output, Mapping) else ""
    raise InputError(
        f"The model returns a {type(output).__name__}{keys}, and nothing in it is plainly the logits. Give "
        "it a classification head, and return the logits alone or under the key `logits`."
    )


def forward(model: nn.Module, pictures: Pictures, rows: Tensor | slice) -> Tensor:
    """The logits of some rows, which reach the model in its own precision."""
    dtype = next((weights.dtype for weights in model.parameters() if weights.is_floating_point()), None)
    batch = pictures.batch(rows, dtype)
    try:
        output = model(batch)
    except Exception as error:
        if isinstance(error, InputError) or is_gpu_full(error):
            raise
        raise InputError(
            f"The model fails on a batch of shape {tuple(batch.shape)} ({type(error).__name__}: "
            f"{' '.join(str(error).split())[:300]}). `model(batch)` must give its logits."
        ) from error
    return logits_of(output, pictures.classes)


@contextmanager
def in_eval_mode(model: nn.Module) -> Iterator[None]:
    """Afterwards every layer is back in the mode that it had."""
    modes = [(module, getattr(module, "training", False)) for module in model.modules()]
    with suppress(NotImplementedError):  # An exported model has its mode for good.
        model.eval()
    try:
        yield
    finally:
        with suppress(NotImplementedError):
            model.train(modes[0][1])  # Some layers drop what they cached in eval mode only on this call.
        for module, training in modes:
            module.training = training


@contextmanager
def evaluating(model: nn.Module, bfloat16: bool = False) -> Iterator[None]:
    """Eval mode without gradients, as a rule in full float32."""
    autocast = torch.autocast(device_of(model).type, torch.bfloat16, bfloat16)
    with in_eval_mode(model), torch.no_grad(), arithmetic(), autocast:
        yield


def outputs(model: nn.Module, pictures: Pictures, bfloat16: bool = False) -> Tensor:
    with evaluating(model, bfloat16):
        return torch.cat([*in_batches(len(pictures), pictures.at_once(), partial(forward, model, pictures))])


def error_rate(model: nn.Module, pictures: Pictures) -> float:
    return (outputs(model, pictures).argmax(1) != pictures.labels).double().mean().item()


def frozen_layers(model: nn.Module) -> set[nn.Module]:
    """Every layer of each part that has parameters, none of which is trained."""
    trained = [parameter.requires_grad for parameter in model.parameters()]
    if all(trained):
        return set()
    if not any(trained):
        return set(model.modules())
    return {layer for part in model.children() for layer in frozen_layers(part)}


def is_batch_norm(layer: nn.Module) -> bool:
    # A scripted layer keeps only the name of its class.
    return isinstance(layer, _BatchNorm) or getattr(layer, "original_name", "").startswith("BatchNorm")


def batch_norms(model: nn.Module) -> list[Any]:
    """The BatchNorm layers whose statistics follow the data. A frozen backbone keeps its own."""
    frozen = frozen_layers(model)
    return [layer for layer in model.modules() if is_batch_norm(layer) and layer not in frozen]


def shuffled(pictures: Pictures) -> Tensor:
    """The rows in a fixed random order. Parts are sorted by cell, and BatchNorm needs them mixed."""
    return _permutation(len(pictures), pictures.labels.device)


@cache
@torch.inference_mode(False)
def _permutation(count: int, device: torch.device) -> Tensor:
    """Cached, since copying to a GPU makes the host wait, and a CUDA graph may go on reading the tensor."""
    return torch.randperm(count, generator=torch.Generator().manual_seed(0)).to(device)


def recompute_statistics(
    model: nn.Module, data: Data, most_batches: int | None = None, bfloat16: bool = False
) -> None:
    """Set BatchNorm's statistics to those of `data`. Running averages lag behind in short runs."""
    layers = batch_norms(model)
    if not layers:
        return
    if not all(isinstance(layer, _BatchNorm) for layer in layers):
        raise InputError("A scripted BatchNorm's statistics cannot be recomputed. Give the model unscripted.")
    pictures = on_device(data, device_of(model))
    batches = shuffled(pictures).tensor_split(math.ceil(len(pictures) / STATISTICS_BATCH))
    momenta = [layer.momentum for layer in layers]
    with evaluating(model, bfloat16):
        for layer in layers:
            layer.reset_running_stats()
        for count, rows in enumerate(batches[:most_batches], start=1):
            for layer in layers:
                layer.training, layer.momentum = True, 1 / count
            forward(model, pictures, rows)
    for layer, momentum in zip(layers, momenta, strict=True):
        layer.momentum = momentum
