"""Building a model by name. Only the named module is imported, so only its edits make its runs stale."""

import importlib
import pkgutil
from typing import Any

from torch import nn

from wcst.errors import InputError, suggestion
from wcst.networks import models
from wcst.networks.models.seeding import seeded


def build_model(
    name: str, classes: int, *, image_size: int = 64, seed: int | None = None, **options: Any
) -> nn.Module:
    """A newly initialised `ffnet`, `resnet20` or `vit`. `options` are those under its key in config.yaml.

    Without a `seed` it is 0 or, inside a study's `module:function`, the run's.
    """
    modules = (module.name for module in pkgutil.iter_modules(models.__path__))
    known = [module for module in modules if module not in ("build", "seeding")]
    if name not in known:
        raise InputError(f"There is no architecture {name!r}. {suggestion(name, known)}")
    with seeded(seed):
        return importlib.import_module(f"wcst.networks.models.{name}").build(classes, image_size, **options)
