"""The audited model, whatever its kind.

It is fetched once into one file, which is all that later jobs need.
"""

import inspect
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from wcst.auditing.coding import Coded, among, class_names, few
from wcst.auditing.model import sources
from wcst.auditing.model.sources import Built, Prepare
from wcst.auditing.order import GIVEN, OWN, SORTED
from wcst.auditing.settings import ModelSpec
from wcst.errors import InputError
from wcst.training.foreign import load_foreign_weights
from wcst.training.inference import forward
from wcst.training.pictures import Pictures
from wcst.training.weights import read_weights, write_weights


@dataclass(frozen=True)
class Classifier:
    module: nn.Module
    prepare: Prepare
    notes: dict[str, Any]
    """Its `classes`, how their `order` was settled, its `input` in words, and what was `fetched`."""

    @property
    def classes(self) -> list[str]:
        return self.notes["classes"]

    def raw(self, batch: Tensor) -> Tensor:
        """Whatever the model gives for prepared pictures, a row each."""
        pictures = Pictures(
            batch, torch.zeros(len(batch), dtype=torch.long), classes=len(self.classes) or None
        )
        try:
            output = forward(self.module, pictures, slice(None))
        except InputError as error:
            hint = " If it needs pictures of one size, give --size or --transform." * ("shape" in str(error))
            raise InputError(f"{error}{hint}") from error
        return output.reshape(len(batch), -1).float()

    def logits(self, output: Tensor) -> Tensor:
        """One logit a class, though the model may end in probabilities, or in one score for two."""
        width, classes = output.shape[1], len(self.classes)
        if width != classes and (width, classes) != (1, 2):
            raise InputError(
                f"The model has {width} outputs, and the labels have {classes} classes "
                f"({few(self.classes)}). "
                "Give the fine-tuned --weights, or name all the outputs in order with --classes."
            )
        if width == 1:
            sigmoid = self.notes.get("probabilities")
            return torch.cat([torch.zeros_like(output), output.logit(1e-7) if sigmoid else output], 1)
        return output.clamp_min(1e-30).log() if self.notes.get("probabilities") else output

    def learn_ending(self, output: Tensor) -> None:
        """Note whether the model ends in probabilities, from its outputs on a fair number of pictures."""
        bounded = bool(((output >= 0) & (output <= 1)).all())
        summed = output.shape[1] == 1 or bool(((output.sum(1) - 1).abs() < 1e-3).all())
        self.notes["probabilities"] = bounded and summed

    def write(self, path: Path) -> None:
        write_weights(path, self.module.state_dict(), **self.notes)


def obtain(spec: ModelSpec, labels: Sequence[str] = (), classes: Sequence[str] | None = None) -> Classifier:
    """The model with its weights, downloaded if need be. Without `labels` it serves only as an embedding."""
    known = Coded(np.arange(len(labels)), list(labels))
    names = class_names(known, classes)
    published = sources.is_published(spec.name)
    folder = sources.published(spec.name, weights=not spec.weights) if published else None
    as_published = not spec.weights and (published or ":" not in spec.name)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        built = sources.build(spec, None if as_published else len(names) or 2, folder)
        if not spec.weights and not as_published:
            _check_trained(spec, built, sources.build(spec, len(names) or 2, folder))
    if labels and published and as_published and not built.classes and hasattr(built.module, "config"):
        raise InputError(
            f"{spec.name} has no trained classification head. Give the fine-tuned model's folder."
        )
    if spec.weights:
        try:
            load_foreign_weights(built.module, Path(spec.weights))
        except InputError as error:
            hint = f" It was built for {len(names)} classes; if it has others, list them all with --classes."
            raise InputError(f"{error}{hint * ('fit' in str(error))}") from error

    order, own = GIVEN if classes else SORTED, _distinct(built.classes)
    if labels and not classes and own and (among(known, own).codes >= 0).all():
        names, order = own, OWN
    notes = {
        "classes": names,
        "order": order,
        "outputs": getattr(getattr(built.module, "config", None), "num_labels", None)
        or (getattr(built.module, "num_classes", len(own)) if as_published else len(names) or 2),
        "fetched": built.fetched,
        "configs": {
            name: (folder / name).read_text("utf-8")
            for name in sources.CONFIGS
            if folder and (folder / name).is_file()
        },
    }
    return _ready(spec, built, notes)


def load(spec: ModelSpec, path: Path, device: torch.device | str = "cpu") -> Classifier:
    """The model that `obtain` gave and `write` saved. This needs no network."""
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
            _plain(spec.size, mean, std)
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
    return Classifier(built.module.eval(), prepare, notes | {"input": words})


def _plain(size: list[int] | None, mean: list[float], std: list[float]) -> Prepare:
    centre, scale = (255 * torch.tensor(values).view(3, 1, 1) for values in (mean, std))

    def prepare(image: Image.Image) -> Tensor:
        if size:
            image = image.resize((size[1], size[0]), Image.Resampling.BILINEAR)
        return (torch.from_numpy(np.array(image)).permute(2, 0, 1).contiguous() - centre) / scale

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
