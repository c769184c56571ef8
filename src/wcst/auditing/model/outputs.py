"""What a model's outputs are: which of them are the logits, and which class or finding each stands for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from wcst.auditing.predictions.coding import Coded, class_names, few, places_among
from wcst.auditing.predictions.naming import Namer
from wcst.auditing.predictions.order import AS_LABELS, BY_VALUE, GIVEN, OWN, SORTED
from wcst.errors import InputError


class WithoutProbabilities(nn.Module):
    """The model, less each tensor that it returns beside the logits that this was made from."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: Tensor) -> Any:
        output = self.model(batch)
        if not isinstance(output, Mapping | tuple | list) or hasattr(output, "logits"):
            return output
        parts = output.values() if isinstance(output, Mapping) else output
        scores = [part for part in parts if isinstance(part, Tensor) and part.is_floating_point()]
        pairs = permutations((part for part in scores if part.ndim in (1, 2)), 2)
        return next((logits for derived, logits in pairs if is_made_from(derived, logits)), output)


def is_made_from(output: Tensor, logits: Tensor) -> bool:
    """Whether an output is a softmax or a sigmoid of the logits."""
    if output.numel() != logits.numel() or len(output) != len(logits):
        return False
    output, logits = (each.detach().float().reshape(len(each), -1) for each in (output, logits))
    endings = logits.softmax(1), logits.log_softmax(1), logits.sigmoid()
    return any(torch.allclose(output, ending, rtol=1e-2, atol=1e-3) for ending in endings)


@dataclass(frozen=True)
class Outputs:
    names: list[str]
    order: str
    """How that order was settled, in words."""
    findings: dict[str, int] = field(default_factory=dict)
    """If each output is a yes or a no, the place of those that are audited."""


def name_outputs(
    labels: Sequence[str], classes: Sequence[str] | None, findings: Sequence[str], by_value: bool
) -> Outputs:
    """From what the user gave. The model is built with so many."""
    if classes and (places := _finding_places(findings, classes)) and not _covers(classes, labels):
        return Outputs(list(classes), GIVEN, places)
    if len(findings) > 1:
        if classes:
            raise InputError(
                f"The findings ({few(findings)}) are not all among --classes ({few(classes)}). Name each of "
                "the model's outputs there, and the findings as their columns are named."
            )
        return Outputs(list(findings), AS_LABELS, {name: place for place, name in enumerate(findings)})
    if classes or by_value:
        return Outputs(
            class_names(Coded(np.arange(0), list(labels)), classes), GIVEN if classes else BY_VALUE
        )
    return Outputs(sorted(labels), SORTED)


def own_outputs(
    own: list[str], problem: str | None, labels: Sequence[str], findings: Sequence[str]
) -> Outputs | None:
    """From the model's `own` names, if they fit. `problem` is a Hugging Face config's `problem_type`."""
    if problem == "regression":
        raise InputError("The model's config says that it is a regression, and wcst audits classifiers only.")
    if len(findings) > 1 and problem == "single_label_classification":
        raise InputError("The model's config says that it picks one class an image. Give one --label.")
    if labels and _covers(own, labels):
        return Outputs(own, OWN)
    if len(findings) > 1 or (problem == "multi_label_classification" and len(own) > 1):
        if places := _finding_places(findings, own):
            return Outputs(own, OWN, places)
        if len(findings) < 2 or not all(re.fullmatch(r"LABEL_\d+", name) for name in own):
            raise InputError(
                f"The model's outputs ({few(own)}) are findings that the labels do not name. Give --label a "
                "column of 1 and 0 for each, named as the model names it, or list the outputs with --classes."
            )
    return None


def _covers(names: Sequence[str], labels: Sequence[str]) -> bool:
    return bool(labels) and -1 not in places_among(list(labels), list(names))


def _finding_places(findings: Sequence[str], outputs: Sequence[str]) -> dict[str, int]:
    """Empty unless each finding has an output of its own. Pleural_Effusion is "pleural effusion"."""
    namer, places = Namer(outputs), {}
    for name in findings:
        place, other_words = namer.named(name)
        if place is not None and not {*other_words} - {"has", "is", "label"}:
            places[name] = place
    return places if len({*places.values()}) == len(findings) else {}
