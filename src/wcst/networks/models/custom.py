"""The user's own `module:function`."""

import importlib
import inspect
from types import ModuleType
from typing import Any

import torch
from torch import nn

from wcst.errors import InputError, suggestion
from wcst.networks.models.seeding import inside_a_model


def imported(module_name: str) -> ModuleType:
    """A training script often seeds torch at its top, which would give every run the same first weights."""
    with torch.random.fork_rng(devices=[]):
        return importlib.import_module(module_name)


def build(classes: int, image_size: int, function: str, arguments: dict[str, Any] | None = None) -> nn.Module:
    """The number of classes goes to an argument named for it, or else to the first without a default."""
    module_name, _, name = function.partition(":")
    module = imported(module_name)
    if not hasattr(module, name):
        public = [found for found in vars(module) if not found.startswith("_")]
        raise InputError(f"The module {module_name} has no {name!r}. {suggestion(name, public)}")
    make, given = getattr(module, name), dict(arguments or {})
    parameters = inspect.signature(make).parameters
    if "image_size" in parameters:
        given["image_size"] = image_size
    if "seed" in parameters:
        given.setdefault("seed", torch.initial_seed())
    free = {key: value for key, value in parameters.items() if key not in given}
    named = [key for key in free if key in ("classes", "num_classes", "n_classes")]
    needed = [key for key, value in free.items() if value.default is value.empty and "*" not in str(value)]
    if named or needed:
        given[(named or needed)[0]] = classes
    elif module_name.startswith(("torchvision.", "timm")):
        given.setdefault("num_classes", classes)
    with inside_a_model():
        model = make(**given)
    if not isinstance(model, nn.Module):
        raise InputError(f"{function} returned a {type(model).__name__}. It must return a torch.nn.Module.")
    return model
