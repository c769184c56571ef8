"""A model by its name. It is fetched once into one file, which is all that the audit then needs."""

import inspect
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from wcst.auditing.model.classifier import Classifier, other_ways
from wcst.auditing.model.outputs import name_outputs, own_outputs
from wcst.auditing.predictions.coding import few
from wcst.errors import InputError
from wcst.networks.loading import sources
from wcst.networks.loading.sources import Built, Prepare
from wcst.networks.loading.spec import ModelSpec
from wcst.networks.training.foreign import load_foreign_weights
from wcst.networks.training.weights import read_weights


def obtain(
    spec: ModelSpec,
    labels: Sequence[str] = (),
    classes: Sequence[str] | None = None,
    findings: Sequence[str] = (),
    by_value: bool = False,
) -> Classifier:
    """The model with its weights, downloaded if need be. Without labels or findings it is only an embedding.

    `labels` are the classes that occur, which sort `by_value` or else as text. `findings` name the yes-or-no
    columns; a single one, which has `labels` too, counts only if the model has an output of that name.
    """
    outputs = name_outputs(labels, classes, findings, by_value)
    count = len(outputs.names) or 2
    published = sources.is_published(spec.name)
    folder = sources.published(spec.name, weights=not spec.weights) if published else None
    as_published = not spec.weights and (published or ":" not in spec.name)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        built = sources.build(spec, None if as_published else count, folder)
        if not spec.weights and not as_published:
            _check_trained(spec, built, sources.build(spec, count, folder))
    config, own = getattr(built.module, "config", None), _distinct(built.classes)
    if outputs.names and published and as_published and not own and config is not None:
        raise InputError(
            f"{spec.name} has no trained classification head. Give the fine-tuned model's folder."
        )
    if spec.weights:
        built, count = _with_weights(spec, built, outputs.names, folder)

    if outputs.names and not classes:
        outputs = own_outputs(own, getattr(config, "problem_type", None), labels, findings) or outputs
    notes = {
        "classes": outputs.names,
        "order": outputs.order,
        "findings": outputs.findings,
        "outputs": getattr(config, "num_labels", None)
        or (getattr(built.module, "num_classes", len(own)) if as_published else count),
        "fetched": built.fetched,
        "configs": {
            name: (folder / name).read_text("utf-8")
            for name in sources.CONFIGS
            if folder and (folder / name).is_file()
        },
    }
    return _ready(spec, built, notes)


def _with_weights(spec: ModelSpec, built: Built, names: list[str], folder: Path | None) -> tuple[Built, int]:
    """The model that the weights fit, and its number of outputs. Two classes may have a single logit."""
    weights = Path(str(spec.weights))
    try:
        load_foreign_weights(built.module, weights)
    except InputError as error:
        if "fit" not in str(error) or not names:
            raise
        if len(names) == 2:
            with suppress(InputError):
                load_foreign_weights((single := sources.build(spec, 1, folder)).module, weights)
                return single, 1
        raise InputError(
            f"{error} It was built for {len(names)} classes ({few(names)}); if it has others, list them all "
            f"with --classes.{other_ways(names)}"
        ) from error
    return built, len(names) or 2


def load(spec: ModelSpec, path: Path, device: torch.device | str = "cpu") -> Classifier:
    """The model that `obtain` gave, from the file of its weights and notes. This needs no network."""
    state, notes = read_weights(path)
    with tempfile.TemporaryDirectory() as folder:
        for name in set(sources.CONFIGS) & set(notes["configs"]):
            Path(folder, name).write_text(notes["configs"][name], "utf-8")
        built = sources.build(spec, notes["outputs"], Path(folder) if notes["configs"] else None)
    built.module.load_state_dict(state)
    built.module.to(device)
    return _ready(spec, built, notes)


def _check_trained(spec: ModelSpec, first: Built, second: Built) -> None:
    pairs = zip(first.module.parameters(), second.module.parameters(), strict=True)
    if not all(torch.equal(one, other) for one, other in pairs):
        raise InputError(
            f"{spec.name} gives other weights each time, so it is untrained. Give the trained ones with "
            "--weights."
        )


def _distinct(names: list[str]) -> list[str]:
    """ImageNet has two cranes."""
    times = Counter(names)
    return [name if times[name] == 1 else f"{name} ({place})" for place, name in enumerate(names)]


def _ready(spec: ModelSpec, built: Built, notes: dict[str, Any]) -> Classifier:
    if spec.transform:
        prepare, words = _users_transform(spec.transform), f"as {spec.transform} prepares them"
    elif built.prepare and not (spec.size or spec.mean):
        prepare, words = built.prepare, "resized and normalised as the published model's are"
    else:
        mean, std = spec.mean or built.mean, spec.std or built.std
        prepare = (
            _plain(built, spec.size, mean, std)
            if spec.size or not built.prepare
            else _renormalised(built, mean, std)
        )
        words = (
            f"stretched to {spec.size[1]}×{spec.size[0]}"
            if spec.size
            else "resized as the published model's are"
            if built.prepare
            else "at their own size"
        )
        words += ", in [−1, 1]" if [*mean, *std] == [0.5] * 6 else f", with mean {mean} and deviation {std}"
    with suppress(NotImplementedError):  # An exported model has its mode for good.
        built.module.eval()
    model = Classifier(built.module, prepare, notes | {"input": words})
    return in_grey(model) if notes.get("grey") else model


def in_grey(model: Classifier) -> Classifier:
    """The same model, which gets one channel: the grey of Pillow's `convert`."""

    def prepare(image: Image.Image) -> Tensor:
        return model.prepare(image.convert("L").convert("RGB"))[:1]

    notes = model.notes | {"grey": True, "input": f"in grey and {model.notes['input']}"}
    return replace(model, prepare=prepare, notes=notes)


def _plain(built: Built, size: list[int] | None, mean: list[float], std: list[float]) -> Prepare:
    centre, scale = (255 * torch.tensor(values).view(3, 1, 1) for values in (mean, std))

    def prepare(image: Image.Image) -> Tensor:
        if size:
            image = image.resize((size[1], size[0]), built.resampling)
        pixels = torch.from_numpy(np.array(image)).permute(2, 0, 1).contiguous()
        return ((pixels.flip(0) if built.is_bgr else pixels) - centre) / scale

    return prepare


def _renormalised(built: Built, mean: list[float], std: list[float]) -> Prepare:
    old_mean, old_std, new_mean, new_std = (
        torch.tensor(values).view(3, 1, 1) for values in (built.mean, built.std, mean, std)
    )
    own = built.prepare
    assert own is not None
    return lambda image: (own(image) * old_std + old_mean - new_mean) / new_std


def _users_transform(reference: str) -> Prepare:
    transform = sources.users(reference)
    if inspect.isfunction(transform):
        parameters = inspect.signature(transform).parameters.values()
        if all(parameter.default is not parameter.empty for parameter in parameters):
            transform = transform()

    def prepare(image: Image.Image) -> Tensor:
        try:
            prepared = transform(image)
        except Exception as error:
            raise InputError(
                f"{reference} fails on a PIL image ({type(error).__name__}: {error})."
            ) from error
        if not isinstance(prepared, Tensor):
            raise InputError(
                f"{reference} gives a {type(prepared).__name__}. It must turn a PIL image into a tensor."
            )
        return prepared.as_subclass(Tensor)

    return prepare
