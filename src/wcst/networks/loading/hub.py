"""Models on the Hugging Face hub. One is named as `organisation/model`, or with `@revision` after that."""

import importlib
import importlib.util
from pathlib import Path
from typing import Any

from wcst.errors import InputError

CONFIGS = ("config.json", "preprocessor_config.json")
_WEIGHTS = ("*.safetensors", "*.safetensors.index.json")


def split_revision(name: str) -> tuple[str, str | None]:
    """A folder's name may have an @ of its own."""
    model, _, revision = name.partition("@")
    if not revision or Path(name).exists() or name.startswith((".", "/", "~")):
        return name, None
    return model, revision


def download(repository: str, revision: str | None, weights: bool) -> Path:
    """The model's files in Hugging Face's cache, in a folder that is named for their commit."""
    hub = extra("huggingface_hub", "transformers")
    extra("huggingface_hub.utils", "transformers").disable_progress_bars()
    patterns = [*CONFIGS, *_WEIGHTS] if weights else [*CONFIGS]
    try:
        folder = Path(hub.snapshot_download(repository, revision=revision, allow_patterns=patterns))
        if weights and not any(folder.glob(_WEIGHTS[0])):
            hub.snapshot_download(repository, revision=folder.name, allow_patterns=["pytorch_model*.bin*"])
    except Exception as error:  # The hub's client and its HTTP library each have errors of their own.
        name = f"{repository}@{revision}" if revision else repository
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
    if ":" in model or Path(model).exists() or model.startswith((".", "/", "~")):
        return None
    if "/" not in model and (has_weights or model in extra("torchvision").models.list_models()):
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


def timm_name(name: str) -> str | None:
    bare = name.removeprefix("timm/")
    if "/" in bare or (bare == name and not importlib.util.find_spec("timm")):
        return None
    return bare if extra("timm").is_model(bare) else None


def extra(module: str, name_of_extra: str | None = None) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"This model needs {module}: pip install 'wcst[{name_of_extra or module}]'."
        ) from error
