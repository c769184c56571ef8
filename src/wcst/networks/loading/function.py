"""A model that the user's own `module:function` builds."""

import inspect
from typing import Any

import torch
from torch import nn

from wcst.data.users_code import resolve
from wcst.errors import InputError
from wcst.networks.loading.seeding import inside_a_model, keeping_generators

_NAMES_FOR_CLASSES = ("classes", "num_classes", "n_classes")


def users(reference: str) -> Any:
    """What `module:name` refers to. Importing it leaves the random numbers as they were.

    A training script often sets a seed at its top, which would give every run the same first weights.
    """
    with keeping_generators():
        return resolve(reference)


def call_users_function(
    reference: str, classes: int, image_size: int | None, options: dict[str, Any]
) -> nn.Module:
    """Call it with the `options`, the number of classes, and `image_size` and `seed` if it names those."""
    function = users(reference)
    parameters = inspect.signature(function).parameters
    arguments = dict(options)
    if "image_size" in parameters and "image_size" not in arguments:
        if image_size:
            arguments["image_size"] = image_size
        elif parameters["image_size"].default is inspect.Parameter.empty:
            raise InputError(f"{reference} wants an image_size. Give it with --size.")
    if "seed" in parameters:
        arguments.setdefault("seed", torch.initial_seed())
    unfilled = [parameter for name, parameter in parameters.items() if name not in arguments]
    if name := _parameter_for_classes(unfilled):
        arguments[name] = classes
    elif reference.startswith(("torchvision.", "timm")):
        arguments.setdefault("num_classes", classes)
    with inside_a_model():
        model = function(**arguments)
    if not isinstance(model, nn.Module):
        raise InputError(f"{reference} returned a {type(model).__name__}. It must return a torch.nn.Module.")
    return model


def _parameter_for_classes(parameters: list[inspect.Parameter]) -> str | None:
    """The one that is named for the number of classes, or else the first without a default."""
    for parameter in parameters:
        if parameter.name in _NAMES_FOR_CLASSES:
            return parameter.name
    for parameter in parameters:
        takes_the_rest = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if parameter.default is parameter.empty and not takes_the_rest:
            return parameter.name
    return None
