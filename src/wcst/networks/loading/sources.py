"""Each kind of model: where it comes from, how it is built, and how it wants its pictures."""

import importlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch import Tensor, nn

from wcst.errors import InputError, suggestion
from wcst.files import sha256
from wcst.networks.loading.function import call_users_function
from wcst.networks.loading.function import users as users
from wcst.networks.loading.hub import CONFIGS, download, extra, repository_of, timm_name, torchvision_names
from wcst.networks.loading.names import (
    BUILT_IN,
    is_function,
    is_model_folder,
    looks_like_a_path,
    modules_behind,
    split_revision,
)
from wcst.networks.loading.spec import ModelSpec

Prepare = Callable[[Image.Image], Tensor]
_MODEL_CONFIG, _PROCESSOR_CONFIG = CONFIGS


@dataclass(frozen=True)
class Built:
    """A model, and its own preparation of a picture, which ends in normalising by `mean` and `std`.

    A model that says nothing about its pictures gets them in [−1, 1].
    """

    module: nn.Module
    mean: list[float] = field(default_factory=lambda: [0.5, 0.5, 0.5])
    std: list[float] = field(default_factory=lambda: [0.5, 0.5, 0.5])
    prepare: Prepare | None = None
    classes: list[str] = field(default_factory=list)
    fetched: dict[str, str] = field(default_factory=dict)
    """The sha256 of each file of published weights."""
    resampling: Image.Resampling = Image.Resampling.BILINEAR
    is_bgr: bool = False


def is_published(name: str) -> bool:
    """Whether the model is described by files on the Hugging Face hub, or in a folder like those."""
    name, _ = split_revision(name)
    if is_model_folder(name):
        return True
    return "/" in name and not is_function(name) and not timm_name(name)


def published(name: str, weights: bool) -> Path:
    """The folder of a model's files, fetched into Hugging Face's cache unless `name` is that folder."""
    if is_model_folder(name):
        return Path(name).expanduser()
    if looks_like_a_path(name):
        raise InputError(f"{name} is no folder with a config.json. Weights go after --weights, not --model.")
    return download(*split_revision(name), weights)


def build(spec: ModelSpec, outputs: int | None, folder: Path | None) -> Built:
    """The model, with so many `outputs` and random weights or, if `outputs` is None, as it was published.

    `folder` holds its files if it `is_published`.
    """
    if folder is not None:
        if "architecture" in json.loads((folder / _MODEL_CONFIG).read_bytes()):
            return _from_timm(spec, f"local-dir:{folder}", outputs, folder)
        return _from_transformers(spec, outputs, folder)
    if spec.name in BUILT_IN or is_function(spec.name):
        return _from_code(spec, outputs)
    if spec.name in torchvision_names():
        return _from_torchvision(spec, outputs)
    model, revision = split_revision(spec.name)
    name = timm_name(model)
    if not name:
        hint = suggestion(spec.name, [*BUILT_IN, *torchvision_names()])
        raise InputError(
            f"There is no model {spec.name!r}. Give module:function, a torchvision name, timm/NAME, or a "
            f"Hugging Face name or folder. {hint if hint.endswith('?') else ''}".rstrip()
        )
    if outputs is None:
        folder = download(str(repository_of(model, has_weights=False)), revision, weights=True)
    return _from_timm(spec, name, outputs, folder)


def _from_code(spec: ModelSpec, outputs: int | None) -> Built:
    """One of the paper's architectures, or the user's own function."""
    if outputs is None:
        raise InputError(f"{spec.name} has no published weights. Give the trained ones with --weights.")
    image_size = spec.size[0] if spec.size else None
    if is_function(spec.name):
        return Built(call_users_function(spec.name, outputs, image_size, spec.options))
    if image_size is None:
        raise InputError(f"{spec.name} wants an image_size. Give it with --size.")
    (module_name,) = modules_behind(spec.name)
    return Built(importlib.import_module(module_name).build(outputs, image_size, **spec.options))


def _from_torchvision(spec: ModelSpec, outputs: int | None) -> Built:
    models = extra("torchvision").models
    weights = models.get_model_weights(spec.name).DEFAULT
    transform = weights.transforms()
    options: dict[str, Any] = {"num_classes": outputs or len(weights.meta["categories"])}
    if spec.name in ("googlenet", "inception_v3"):
        # As torchvision sets them for its own weights, from which these models are fine-tuned.
        options |= {"transform_input": True, "init_weights": False, "aux_logits": False}
    if spec.name.startswith("vit_"):
        # Its position embedding fixes the size, and vit_h_14's weights are for 518 pixels, not 224.
        options["image_size"] = spec.size[0] if spec.size else transform.crop_size[0]
    module = models.get_model(spec.name, **options | spec.options)
    resampling = Image.Resampling[transform.interpolation.name]
    built = Built(module, transform.mean, transform.std, transform, resampling=resampling)
    if outputs is not None:
        return built

    file = Path(torch.hub.get_dir(), "checkpoints", weights.url.rpartition("/")[2])
    try:
        pretrained = models.get_model(spec.name, weights=weights, progress=False)
    except OSError as error:
        raise InputError(
            f"Could not fetch the pretrained {spec.name}. Save {weights.url} as {file}, or give --weights."
        ) from error
    module.load_state_dict(pretrained.state_dict(), strict=False)  # It may have an auxiliary head too.
    return replace(built, classes=weights.meta["categories"], fetched={file.name: sha256(file)})


def _from_timm(spec: ModelSpec, name: str, outputs: int | None, folder: Path | None) -> Built:
    timm = extra("timm")
    if folder is not None and outputs is None:
        fetched = _hashes_of_weights(folder)
        # timm is pointed to the file, so that the hash is of what it loads. `custom_load` would have it
        # read that file as the NumPy archive in which some models were first published.
        source = {"file": str(folder / next(iter(fetched))), "hf_hub_id": None, "custom_load": False}
        overlay = None if name.startswith("local-dir:") else source
        module = timm.create_model(name, pretrained=True, pretrained_cfg_overlay=overlay, **spec.options)
    else:
        fetched = {}
        module = timm.create_model(name, **{"num_classes": outputs} | spec.options)
    wanted = timm.data.resolve_model_data_config(module)
    classes = module.pretrained_cfg.get("label_names") or []
    if isinstance(classes, Mapping):  # From each output's number, which JSON has turned into text.
        classes = [classes[number] for number in sorted(classes, key=int)]
    prepare = timm.data.create_transform(**wanted)
    resampling = Image.Resampling(timm.data.str_to_pil_interp(wanted["interpolation"]))
    return Built(
        module, list(wanted["mean"]), list(wanted["std"]), prepare, list(classes), fetched, resampling
    )


def _from_transformers(spec: ModelSpec, outputs: int | None, folder: Path) -> Built:
    transformers = extra("transformers")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    local = {"local_files_only": True, "trust_remote_code": False}
    classifier = transformers.AutoModelForImageClassification
    fetched = {} if outputs else _hashes_of_weights(folder)
    has_own_head = True
    try:
        config = transformers.AutoConfig.from_pretrained(folder, **local, **spec.options)
        if outputs is None:
            module, report = classifier.from_pretrained(
                folder, config=config, output_loading_info=True, **local
            )
            has_own_head = not report["missing_keys"]  # A backbone is given a random one.
        else:
            if outputs != config.num_labels:  # Setting it forgets the classes' names.
                config.num_labels = outputs
            module = classifier.from_config(config)
    except (OSError, ValueError, RuntimeError) as error:
        reason = str(error).strip().splitlines()[0]
        raise InputError(f"{spec.name} does not load as an image classifier: {reason}") from error
    classes = [str(config.id2label[output]) for output in range(config.num_labels)] if has_own_head else []

    if not (folder / _PROCESSOR_CONFIG).is_file():
        if not (spec.transform or (spec.size and spec.mean)):
            raise InputError(
                f"{spec.name} has no {_PROCESSOR_CONFIG}. Save the image processor beside the model, or "
                "give its size, mean and std, or in an audit its --transform."
            )
        return Built(module.float(), classes=classes, fetched=fetched)
    processor = transformers.AutoImageProcessor.from_pretrained(folder, **local)

    def prepare(image: Image.Image) -> Tensor:
        return processor(image, return_tensors="pt")["pixel_values"][0]

    # Processors have many switches, and some normalise twice. So its effect is read off three plain pictures.
    black, white, red = (
        _middle(prepare(Image.new("RGB", (256, 256), color))) for color in ("black", "white", "red")
    )
    span = white - black
    mean, std = (values.round(decimals=5).tolist() for values in (-black / span, 1 / span))
    resampling = Image.Resampling(getattr(processor, "resample", Image.Resampling.BILINEAR))
    return Built(
        module.float(), mean, std, prepare, classes, fetched, resampling, is_bgr=bool(red[2] != black[2])
    )


def _middle(picture: Tensor) -> Tensor:
    return picture[:, picture.shape[1] // 2, picture.shape[2] // 2].double()


def _hashes_of_weights(folder: Path) -> dict[str, str]:
    """Of every file of weights in a model's folder: there are several if they are sharded."""
    files = sorted(folder.glob("*.safetensors")) or sorted(folder.glob("pytorch_model*.bin"))
    if not files:
        raise InputError(f"{folder} holds no weights. Give them with --weights.")
    return {file.name: sha256(file) for file in files}
