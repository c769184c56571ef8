"""The user's own `module:function`."""

import importlib
import inspect
from typing import Any

from torch import nn

from wcst.errors import InputError, suggestion


def build(classes: int, image_size: int, function: str, arguments: dict[str, Any] | None = None) -> nn.Module:
    """Call the function with the number of classes if it takes one, and `image_size` if it names that."""
    module_name, _, name = function.partition(":")
    module = importlib.import_module(module_name)
    if not hasattr(module, name):
        public = [found for found in vars(module) if not found.startswith("_")]
        raise InputError(f"The module {module_name} has no {name!r}. {suggestion(name, public)}")
    make, given = getattr(module, name), dict(arguments or {})
    parameters = inspect.signature(make).parameters
    if "image_size" in parameters:
        given["image_size"] = image_size
    free = [key for key, value in parameters.items() if key not in given and not str(value).startswith("*")]
    named = [key for key in free if key in ("classes", "num_classes", "n_classes")]
    given |= dict.fromkeys((named or free)[:1], classes)
    model = make(**given)
    if not isinstance(model, nn.Module):
        raise InputError(f"{function} returned a {type(model).__name__}. It must return a torch.nn.Module.")
    return model
