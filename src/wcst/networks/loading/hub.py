"""Models on the Hugging Face hub. One is named as `organisation/model`, or with `@revision` after that."""

import importlib
import importlib.util
from functools import cache
from pathlib import Path
from typing import Any

from wcst.errors import InputError
from wcst.networks.loading.names import BUILT_IN, is_function, looks_like_a_path, split_revision

CONFIGS = ("config.json", "preprocessor_config.json")
_WEIGHTS = ("*.safetensors", "*.safetensors.index.json")


def download(repository: str, revision: str | None, weights: bool) -> Path:
    """The model's files in Hugging Face's cache, in a folder that is named for their commit."""
    hub = extra("huggingface_hub", "transformers")
    extra("huggingface_hub.utils", "transformers").disable_progress_bars()
    name = f"{repository}@{revision}" if revision else repository

    def snapshot(revision: str | None, patterns: list[str]) -> Path:
        # A pattern's * also matches the `checkpoint-500/` folders that a trainer may have pushed.
        return Path(
            hub.snapshot_download(
                repository, revision=revision, allow_patterns=patterns, ignore_patterns=["*/*"]
            )
        )

    try:
        folder = snapshot(revision, [*CONFIGS, *_WEIGHTS] if weights else [*CONFIGS])
        if weights and not any(folder.glob(_WEIGHTS[0])):
            snapshot(folder.name, ["pytorch_model*.bin*"])
    except extra("huggingface_hub.errors", "transformers").GatedRepoError as error:
        raise InputError(
            f"{name} is gated. Accept its terms on its page at huggingface.co, and log in with "
            "`hf auth login`."
        ) from error
    except Exception as error:  # The hub's client and its HTTP library each have errors of their own.
        raise InputError(
            f"Could not fetch {name} ({type(error).__name__}). Check the name and the network, or "
            "download the model elsewhere and give its folder as the model."
        ) from error
    if not (folder / CONFIGS[0]).is_file():
        raise InputError(
            f"{repository} has no config.json. Build it in a function, and give module:function."
        )
    return folder


def repository_of(model: str, has_weights: bool) -> str | None:
    """The repository that a model's files come from, or None if none does."""
    if model in BUILT_IN or is_function(model) or looks_like_a_path(model):
        return None
    if "/" not in model and (has_weights or model in torchvision_names()):
        return None
    if name := timm_name(model):
        if has_weights:
            return None
        return getattr(extra("timm").get_pretrained_cfg(name), "hf_hub_id", None) or f"timm/{name}"
    return model if "/" in model else None


def pinned(name: str, has_weights: bool) -> str:
    """The name with the commit that it means now. A model from elsewhere keeps its name."""
    model, revision = split_revision(name)
    if repository := repository_of(model, has_weights):
        return f"{model}@{download(repository, revision, weights=False).name}"
    if revision:
        raise InputError(f"{name}: nothing of this model comes from the hub, so leave out @{revision}.")
    return name


@cache
def torchvision_names() -> list[str]:
    """torchvision takes seconds to import, so ask only about a name that is no other model's."""
    models = extra("torchvision").models
    return models.list_models(models)


def timm_name(name: str) -> str | None:
    """The name by which timm knows the model, without `timm/`, or None if it is not one of timm's."""
    bare = name.removeprefix("timm/")
    if "/" in bare or (bare == name and not importlib.util.find_spec("timm")):
        return None
    return bare if extra("timm").is_model(bare) else None


def extra(module: str, name_of_extra: str | None = None) -> Any:
    """Import a library that only some models need."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"This model needs {module}: pip install 'wcst[{name_of_extra or module}]'."
        ) from error
