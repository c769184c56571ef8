"""The optimiser of a run, built in or the user's own: how it is made, stepped, saved and restored."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from wcst.errors import InputError
from wcst.networks.training.settings import TrainSettings
from wcst.networks.training.users_functions import UsersFunction, blaming

Closure = Callable[[], Tensor]
"""Gives the parameters the gradients of the batch's loss, where they are now, and returns that loss."""


def make_optimizer(parameters: list[nn.Parameter], settings: TrainSettings) -> Optimizer:
    if settings.has_own_optimizer:
        make = UsersFunction("optimizer", settings.optimizer)
        optimizer = make(list(parameters))
        if not isinstance(optimizer, Optimizer):
            raise InputError(f"{make} returns a {type(optimizer).__name__}, not a torch.optim.Optimizer.")
        return optimizer
    rate, decay = settings.learning_rate, settings.weight_decay
    # torch has fused kernels for real numbers on these devices. None leaves the choice to it.
    has_kernel = all(each.device.type in ("cpu", "cuda") and each.is_floating_point() for each in parameters)
    fused = True if has_kernel else None
    if settings.optimizer == "sgd":
        return torch.optim.SGD(parameters, rate, settings.momentum, weight_decay=decay, fused=fused)
    adam = torch.optim.AdamW if settings.optimizer == "adamw" else torch.optim.Adam
    return adam(parameters, rate, weight_decay=decay, fused=fused)


def step_with_closure(
    optimizer: Optimizer, parameters: list[nn.Parameter], loss: Tensor, recompute: Closure, given: object
) -> None:
    """Step the user's optimiser, `given` in the settings. The parameters have the gradients of `loss`.

    Some optimisers read the gradients before they call the closure, and torch's call it first. Both find
    them, and a first call from where the parameters still are costs no second pass through the model.
    """
    values = [parameter.detach().clone() for parameter in parameters]
    gradients = [None if parameter.grad is None else parameter.grad.clone() for parameter in parameters]
    is_first_call = True

    def closure() -> Tensor:
        nonlocal is_first_call
        is_known = is_first_call and all(map(torch.equal, parameters, values))
        is_first_call = False
        if not is_known:
            with torch.enable_grad():
                return recompute()
        for parameter, gradient in zip(parameters, gradients, strict=True):
            parameter.grad = gradient
        return loss

    with blaming("optimizer", given):
        optimizer.step(closure)  # type: ignore[arg-type]  # torch says float, and means Tensor.


class CannotBeSaved(Exception):
    """An optimiser holds something other than tensors, numbers, text, other optimisers and containers."""


def saved_state(held: Any, parameters: list[nn.Parameter]) -> tuple[Any, dict[str, Tensor]]:
    """All that optimisers and state dicts hold, as JSON values, and the tensors that those refer to by name.

    `state_dict` would not do. It leaves out counters that are plain attributes, and the optimiser inside
    one that wraps another, as sharpness-aware ones do.
    """
    places = {id(parameter): place for place, parameter in enumerate(parameters)}
    tensors: dict[str, Tensor] = {}

    def saved(value: Any) -> Any:
        if value is None or type(value) in (bool, int, float, str):
            return value
        if id(value) in places:
            return {"parameter": places[id(value)]}
        if isinstance(value, Tensor):
            name = str(len(tensors))
            tensors[name] = value
            return {
                "tensor": name,
                "is_with_model": value.device == parameters[0].device,
                "strides": value.stride(),
            }
        if isinstance(value, Optimizer):
            return {"optimizer": {name: saved(held) for name, held in _attributes(value).items()}}
        if isinstance(value, dict):
            return {"dict": [[saved(key), saved(held)] for key, held in value.items()]}
        if type(value) in (list, tuple):
            return {type(value).__name__: [saved(item) for item in value]}
        raise CannotBeSaved(type(value).__name__)

    return saved(held), tensors


def restore_state(new: Any, parameters: list[nn.Parameter], notes: Any, tensors: dict[str, Tensor]) -> Any:
    """The reverse of `saved_state`. Its optimisers go into `new` ones that were made in the same way."""

    def restored(saved: Any, present: Any) -> Any:
        """What is `present` is filled in place, since a wrapper and its inner optimiser may share it."""
        match saved:
            case {"parameter": place}:
                return parameters[place]
            case {"tensor": name, "is_with_model": is_with_model, "strides": strides}:
                return _laid_out(tensors[name], strides, parameters[0].device if is_with_model else "cpu")
            case {"optimizer": attributes}:
                for name, held in attributes.items():
                    setattr(present, name, restored(held, getattr(present, name, None)))
                return present
            case {"dict": pairs}:
                mapping = present if isinstance(present, dict) else {}
                for saved_key, held in pairs:
                    key = restored(saved_key, None)
                    mapping[key] = restored(held, mapping.get(key))
                return mapping
            case {"list": items}:
                sequence = present if isinstance(present, list) else []
                before = dict(enumerate(sequence))
                sequence[:] = [restored(item, before.get(place)) for place, item in enumerate(items)]
                return sequence
            case {"tuple": items}:
                return tuple(restored(item, None) for item in items)
        return saved

    return restored(notes, new)


def _attributes(optimizer: Optimizer) -> dict[str, Any]:
    """Without torch's tables of hooks, and without functions, which making the optimiser again restores."""
    return {
        name: value
        for name, value in vars(optimizer).items()
        if not name.startswith("_optimizer_") and (isinstance(value, nn.Module) or not callable(value))
    }


def _laid_out(tensor: Tensor, strides: list[int], device: torch.device | str) -> Tensor:
    """In the layout that it had. Fused optimisers walk a moment's memory beside its parameter's."""
    if 0 in strides:  # It was a view that repeats its values, which no kernel writes to.
        return tensor.to(device)
    return torch.empty_strided(tensor.shape, strides, dtype=tensor.dtype, device=device).copy_(tensor)
