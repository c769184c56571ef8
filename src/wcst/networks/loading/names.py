"""What a model's name says by itself. Planning asks these, so nothing here imports torch."""

import os
import pkgutil
from pathlib import Path

from wcst.networks import models

BUILT_IN = tuple(module.name for module in pkgutil.iter_modules(models.__path__))


def is_function(name: str) -> bool:
    """Whether it is the user's own `module:function`."""
    return ":" in name


def is_model_folder(name: str) -> bool:
    """Whether it is a folder as transformers or timm save one."""
    return Path(os.path.expanduser(name), "config.json").is_file()  # noqa: PTH111  # pathlib's can raise.


def looks_like_a_path(name: str) -> bool:
    """Whether it names a place on this machine, even one that is missing, and not a model on the hub."""
    return name.startswith((".", "/", "~")) or Path(name).exists()


def split_revision(name: str) -> tuple[str, str | None]:
    """`organisation/model@revision` as its two parts. An @ in a path is part of that path."""
    model, _, revision = name.partition("@")
    if not revision or looks_like_a_path(name):
        return name, None
    return model, revision


def modules_behind(name: str) -> tuple[str, ...]:
    """The module that the loader imports for this model only, so that its edits outdate no other's runs."""
    if name in BUILT_IN:
        return (f"{models.__name__}.{name}",)
    if is_function(name):
        return (name.partition(":")[0],)
    return ()
