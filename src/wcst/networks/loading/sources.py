"""Each kind of model: where it comes from, how it is built, and how it wants its pictures."""

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
import torchvision
from PIL import Image
from torch import Tensor, nn

from wcst.errors import InputError, suggestion
from wcst.files import sha256
from wcst.networks.loading.hub import CONFIGS, download, extra, repository_of, split_revision, timm_name
from wcst.networks.loading.spec import ModelSpec
from wcst.networks.models import custom

Prepare = Callable[[Image.Image], Tensor]


@dataclass(frozen=True)
class Built:
    """A model, and its own preparation of a picture, which ends in normalising by `mean` and `std`."""

    module: nn.Module
    mean: list[float]
    std: list[float]
    prepare: Prepare | None = None
    classes: list[str] = field(default_factory=list)
    fetched: dict[str, str] = field(default_factory=dict)
    """The sha256 of each file of published weights."""


def is_published(name: str) -> bool:
    """Whether the model is described by files on the Hugging Face hub, or in a folder like those."""
    name, _ = split_revision(name)
    return Path(name, CONFIGS[0]).is_file() or (":" not in name and "/" in name and not timm_name(name))


def build(spec: ModelSpec, outputs: int | None, folder: Path | None) -> Built:
    """With so many `outputs` and no weights yet or, for None, as published.

    `folder` has its `published` files.
    """
    if folder is not None:
        is_timm = "architecture" in json.loads((folder / CONFIGS[0]).read_bytes())
        return _timm(spec, f"local-dir:{folder}", outputs, folder) if is_timm else _hf(spec, outputs, folder)
    if ":" in spec.name:
        assert outputs is not None
        return _function(spec, outputs)
    if spec.name in torchvision.models.list_models(torchvision.models):
        return _torchvision(spec, outputs)
    model, revision = split_revision(spec.name)
    if not (name := timm_name(model)):
        hint = suggestion(spec.name, torchvision.models.list_models(torchvision.models))
        raise InputError(
            f"There is no model {spec.name!r}. Give module:function, a torchvision name, timm/NAME, or a "
            f"Hugging Face name or folder. {hint if hint.endswith('?') else ''}".rstrip()
        )
    if outputs is not None:
        return _timm(spec, name, outputs, None)
    folder = download(str(repository_of(model, has_weights=False)), revision, weights=True)
    return _timm(spec, name, None, folder)


def published(name: str, weights: bool) -> Path:
    """The folder of a model's files, fetched into Hugging Face's cache unless `name` is that folder."""
    if Path(name, CONFIGS[0]).is_file():
        return Path(name)
    if Path(name).exists() or name.startswith((".", "/", "~")):
        raise InputError(f"{name} is no folder with a config.json. Weights go after --weights, not --model.")
    return download(*split_revision(name), weights)


def _hashes(folder: Path) -> dict[str, str]:
    files = sorted(folder.glob("*.safetensors")) or sorted(folder.glob("pytorch_model*.bin"))
    if not files:
        raise InputError(f"{folder} holds no weights. Give them with --weights.")
    return {file.name: sha256(file) for file in files}


def users(reference: str) -> Any:
    """What `module:name` refers to."""
    module_name, _, name = reference.partition(":")
    try:
        module = custom.imported(module_name)
    except Exception as error:
        raise InputError(
            f"{reference}: the module cannot be imported ({type(error).__name__}: {error}). "
            f"Run from the folder that holds {module_name.removesuffix('.py')}.py, and write module:name."
        ) from error
    if not hasattr(module, name):
        public = [found for found in vars(module) if not found.startswith("_")]
        raise InputError(f"The module {module_name} has no {name!r}. {suggestion(name, public)}")
    return getattr(module, name)


def _function(spec: ModelSpec, outputs: int) -> Built:
    parameter = inspect.signature(users(spec.name)).parameters.get("image_size")
    size = spec.options.get("image_size") or (spec.size[0] if spec.size else parameter and parameter.default)
    if size is inspect.Parameter.empty:
        raise InputError(f"{spec.name} wants an image_size. Give it with --size.")
    return Built(custom.build(outputs, size or 0, spec.name, spec.options), [0.5] * 3, [0.5] * 3)


def _torchvision(spec: ModelSpec, outputs: int | None) -> Built:
    weights = torchvision.models.get_model_weights(spec.name).DEFAULT
    options: dict[str, Any] = {"num_classes": outputs or len(weights.meta["categories"])}
    if spec.name in ("googlenet", "inception_v3"):
        # As torchvision sets them for its own weights, from which these models are fine-tuned.
        options |= {"transform_input": True, "init_weights": False, "aux_logits": False}
    module = torchvision.models.get_model(spec.name, **options | spec.options)
    own = weights.transforms()
    if outputs is not None:
        return Built(module, own.mean, own.std, own)
    file = Path(torch.hub.get_dir(), "checkpoints", weights.url.rpartition("/")[2])
    try:
        module.load_state_dict(
            torchvision.models.get_model(spec.name, weights=weights, progress=False).state_dict(),
            strict=False,
        )
    except OSError as error:
        raise InputError(
            f"Could not fetch the pretrained {spec.name}. Save {weights.url} as {file}, or give --weights."
        ) from error
    return Built(module, own.mean, own.std, own, weights.meta["categories"], {file.name: sha256(file)})


def _timm(spec: ModelSpec, name: str, outputs: int | None, folder: Path | None) -> Built:
    timm, fetched = extra("timm"), {}
    if folder is not None and outputs is None:
        fetched = _hashes(folder)
        # A model that timm knows by name is pointed to the file, so that the hash is of what it loads.
        source = None if ":" in name else {"file": str(folder / next(iter(fetched))), "hf_hub_id": None}
        module = timm.create_model(name, pretrained=True, pretrained_cfg_overlay=source, **spec.options)
    else:
        module = timm.create_model(name, **{"num_classes": outputs} | spec.options)
    own = timm.data.resolve_model_data_config(module)
    names = module.pretrained_cfg.get("label_names") or []
    return Built(
        module, list(own["mean"]), list(own["std"]), timm.data.create_transform(**own), list(names), fetched
    )


def _hf(spec: ModelSpec, outputs: int | None, folder: Path) -> Built:
    transformers = extra("transformers")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    local = {"local_files_only": True, "trust_remote_code": False}
    auto, fetched = transformers.AutoModelForImageClassification, {} if outputs else _hashes(folder)
    try:
        config = transformers.AutoConfig.from_pretrained(folder, **local, **spec.options)
        if outputs is None:
            module, report = auto.from_pretrained(folder, config=config, output_loading_info=True, **local)
        else:
            if outputs != config.num_labels:
                config.num_labels = outputs
            module, report = auto.from_config(config), {"missing_keys": ()}
    except (OSError, ValueError, RuntimeError) as error:
        reason = str(error).strip().splitlines()[0]
        raise InputError(f"{spec.name} does not load as an image classifier: {reason}") from error
    # A backbone is given a random head, and so has no classes.
    names = [] if report["missing_keys"] else [str(config.id2label[i]) for i in range(config.num_labels)]
    if not (folder / CONFIGS[1]).is_file():
        if not (spec.transform or (spec.size and spec.mean)):
            raise InputError(
                f"{spec.name} has no {CONFIGS[1]}. Save the image processor beside the model, or give "
                "--transform."
            )
        return Built(module.float(), [0.5] * 3, [0.5] * 3, None, names, fetched)
    processor = transformers.AutoImageProcessor.from_pretrained(folder, **local)

    def prepare(image: Image.Image) -> Tensor:
        return processor(image, return_tensors="pt")["pixel_values"][0]

    normalises = getattr(processor, "do_normalize", False)
    mean, std = (processor.image_mean, processor.image_std) if normalises else ([0.0] * 3, [1.0] * 3)
    return Built(module.float(), list(mean), list(std), prepare, names, fetched)
