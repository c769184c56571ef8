"""Building a model by name. Only the named module is imported, so only its edits make its runs stale."""

import importlib
import pkgutil
from typing import Any

import torch
from torch import nn

from wcst import models
from wcst.errors import InputError, suggestion


def build_model(name: str, classes: int, *, image_size: int = 64, seed: int = 0, **options: Any) -> nn.Module:
    """A newly initialised `ffnet`, `resnet20` or `vit`. `options` are those under its key in config.yaml."""
    known = [module.name for module in pkgutil.iter_modules(models.__path__) if module.name != "build"]
    if name not in known:
        raise InputError(f"There is no architecture {name!r}. {suggestion(name, known)}")
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return importlib.import_module(f"wcst.models.{name}").build(classes, image_size, **options)
