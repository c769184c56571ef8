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

from wcst.auditing.pictures.outputs import WithoutProbabilities, name_outputs, own_outputs
from wcst.auditing.pictures.stream import Decode
from wcst.auditing.predictions.coding import are_numbers, few
from wcst.auditing.predictions.labels import marks_for_no_label, several_findings_hint
from wcst.data.decode import open_picture, open_unscaled
from wcst.errors import InputError
from wcst.networks.loading import sources
from wcst.networks.loading.sources import Built, Prepare
from wcst.networks.loading.spec import ModelSpec
from wcst.networks.training.foreign import load_foreign_weights
from wcst.networks.training.inference import forward
from wcst.networks.training.pictures import Pictures
from wcst.networks.training.weights import read_weights, write_weights


@dataclass(frozen=True)
class Classifier:
    module: nn.Module
    prepare: Prepare
    notes: dict[str, Any]
    """Its `classes`, how their `order` was settled, its `input` in words, and what was `fetched`.

    Where the outputs are yes-or-no `findings`, that has the place of each audited one among the `classes`.
    """

    @property
    def classes(self) -> list[str]:
        return self.notes["classes"]

    @property
    def findings(self) -> dict[str, int]:
        return self.notes.get("findings", {})

    @property
    def decode(self) -> Decode:
        """Pictures with no standard range reach the user's transform as they are."""
        return open_unscaled if self.notes.get("unscaled") else open_picture

    def raw(self, batch: Tensor) -> Tensor:
        """Whatever the model gives for prepared pictures, a row each."""
        pictures = Pictures(
            batch, torch.zeros(len(batch), dtype=torch.long), classes=len(self.classes) or None
        )
        try:
            output = forward(WithoutProbabilities(self.module), pictures, slice(None))
        except InputError as error:
            if "shape" not in str(error):
                raise
            raise InputError(
                f"{error} If it needs pictures of one size, give --size or --transform."
            ) from error
        return output.reshape(len(batch), -1).float()

    def logits(self, output: Tensor) -> Tensor:
        """One logit a class or finding, though the model may give probabilities, or one score for two."""
        width = output.shape[1]
        classes = len(self.classes)
        probabilities = self.notes.get("probabilities")
        one_score = (width, classes) == (1, 2) and not self.findings
        if width != classes and not one_score:
            raise InputError(
                f"The model has {'1 output' if width == 1 else f'{width} outputs'}, and the labels have "
                f"{classes} {'findings' if self.findings else 'classes'} ({few(self.classes)}). Give the "
                "fine-tuned --weights, or name all the outputs in order with "
                f"--classes.{_other_ways(self.classes)}"
            )
        if self.findings or one_score:
            logits = output.logit(1e-7) if probabilities else output
            return torch.cat([torch.zeros_like(output), logits], 1) if one_score else logits
        return output.clamp_min(1e-30).log() if probabilities else output

    def learn_ending(self, output: Tensor) -> None:
        """Note whether the model ends in probabilities, from its outputs on a fair number of pictures."""
        bounded = bool(((output >= 0) & (output <= 1)).all())
        summed = output.shape[1] == 1 or bool(((output.sum(1) - 1).abs() < 1e-3).all())
        self.notes["probabilities"] = bounded and (summed or bool(self.findings))

    def write(self, path: Path) -> None:
        write_weights(path, self.module.state_dict(), **self.notes)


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
        try:
            load_foreign_weights(built.module, Path(spec.weights))
        except InputError as error:
            if "fit" not in str(error) or not outputs.names:
                raise
            raise InputError(
                f"{error} It was built for {count} classes ({few(outputs.names)}); if it has others, list "
                f"them all with --classes.{_other_ways(outputs.names)}"
            ) from error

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


def _other_ways(classes: list[str]) -> str:
    """For a model whose outputs do not match the classes."""
    if len(classes) > 2 and are_numbers(classes):
        return " If it predicts a quantity, it is a regression, and wcst audits classifiers only."
    if doubtful := marks_for_no_label(classes):
        return f" If {doubtful[0]!r} is no class, list the others with --classes."
    return several_findings_hint(classes)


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
    return Classifier(built.module.eval(), prepare, notes | {"input": words})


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
