"""Working on the caller's model without changing it.

A deep copy will not do: some models cannot be copied, and the copy of one whose `forward` was wrapped still
runs the original. So the model itself gets scratch values, and has its own back afterwards.
"""

import copy
import sys
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch
from torch import nn

from wcst.errors import InputError


@contextmanager
def borrowed(
    model: nn.Module,
    device: torch.device,
    dtype: torch.dtype | None = None,
    layout: torch.memory_format = torch.preserve_format,
) -> Iterator[nn.Module]:
    """The plain model on `device`, uncompiled and in float32 or finer, to do with as one likes."""
    model = _unwrapped(model)
    tensors = [*model.parameters(), *model.buffers()]
    if any(nn.parameter.is_lazy(tensor) or tensor.is_meta for tensor in tensors):
        raise InputError(
            "Some of the model's weights are not in memory. Load it without offloading, and run a lazy model "
            "once first."
        )
    values = [(tensor, tensor.data, tensor.grad if tensor.is_leaf else None) for tensor in tensors]
    layers = [(layer, dict(vars(layer)), layer.training) for layer in model.modules()]
    # Compiled graphs have no second derivative. Nothing is compiled unless dynamo has been imported.
    eager = torch.compiler.set_stance("force_eager") if "torch._dynamo" in sys.modules else nullcontext()
    try:
        with eager, torch.inference_mode(False):
            for layer, attributes, _ in layers:
                _lend(layer, attributes)
            for tensor in tensors:
                working = dtype or torch.promote_types(tensor.dtype, torch.float32)
                tensor.grad = None
                tensor.data = tensor.data.to(
                    device, working if tensor.is_floating_point() else None, copy=True, memory_format=layout
                )
            yield model.to(device)  # It is there already, but Lightning keeps a note of the device.
    finally:
        for tensor, data, gradient in values:
            tensor.grad = None
            tensor.data = data
            tensor.grad = gradient
        for layer, attributes, training in layers:
            vars(layer).clear()
            vars(layer).update(attributes)
            layer.training = training


def _unwrapped(model: nn.Module) -> nn.Module:
    if not isinstance(model, nn.Module):
        raise InputError(f"The model must be a torch.nn.Module, not a {type(model).__name__}.")
    for name in ("_orig_mod", "_original_module"):  # Where torch.compile and Fabric keep the plain model.
        if name in model._modules:
            return _unwrapped(getattr(model, name))
    if isinstance(model, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return _unwrapped(model.module)
    return model


def _lend(layer: nn.Module, attributes: dict[str, object]) -> None:
    """Give a layer scratch copies of its containers, which hold its buffers, hooks and caches."""
    containers = (dict, OrderedDict, list, set)
    vars(layer).update(
        {name: copy.copy(held) for name, held in attributes.items() if type(held) in containers}
    )
    if "_original_forward" in attributes:  # accelerate's mixed precision.
        vars(layer)["forward"] = attributes["_original_forward"]
