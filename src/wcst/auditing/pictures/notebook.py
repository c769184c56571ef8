"""The audit of a model and pictures that are in memory."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from wcst.auditing.pictures.classifier import Classifier
from wcst.auditing.pictures.edits.kinds import OwnEdit
from wcst.auditing.pictures.edits.tables import edits_named, try_edits
from wcst.auditing.pictures.in_memory import Items, class_names_of, items_of
from wcst.auditing.pictures.listing import FINDING, Listing, cue_name
from wcst.auditing.pictures.looks import VIEWS, in_chunks, looks
from wcst.auditing.pictures.outcome import Stored, outcomes_of
from wcst.auditing.pictures.predict import kept_of, run_prepared
from wcst.auditing.pictures.stream import Read
from wcst.auditing.pictures.tables import examine_model, slices_of
from wcst.auditing.predictions.coding import Coded, class_names
from wcst.auditing.predictions.order import GIVEN
from wcst.auditing.predictions.result import Audit, Findings
from wcst.auditing.settings import EDITS, SliceSettings, Thresholds
from wcst.balance.columns import Data, read_columns
from wcst.data.images import picture_id
from wcst.data.split_column import TEST
from wcst.errors import InputError


def audit_model(
    model: nn.Module,
    data: Any,
    cues: Data | None = None,
    *,
    group: Sequence[Any] | None = None,
    classes: Sequence[Any] | None = None,
    threshold: float | None = None,
    edits: Sequence[str | OwnEdit] = EDITS,
    thresholds: Thresholds | None = None,
) -> Audit | Findings:
    """What a model's answers follow: the cues, the slices and the edits of `wcst audit --model`.

    `data` is a `Dataset` or `DataLoader` of (picture, label) that the model was not trained on. A picture is
    the tensor that the model takes. A label is the number of an output, or a 0 or 1 for each output, which
    gives `Findings`. `cues` is a table, and `group` a sequence of patients, with a row for each item of the
    data set in its own order. `classes` names the outputs. `edits` are built-in names, or functions from a
    PIL image to a PIL image. The model is only called, on the device where it is.
    """
    if threshold is not None and not 0 < threshold < 1:
        raise InputError(f"The threshold is {threshold:g}. Give a probability between 0 and 1.")
    kinds = edits_named([edits] if isinstance(edits, str) else edits)
    items = items_of(data)
    rows, cue_names = _rows(items, cues, group)
    classifier = Classifier(
        model if isinstance(model, nn.Module) else _Called(model), _as_it_is, {"classes": []}
    )
    output, labels, copies = _run(classifier, items)
    _learn_outputs(classifier, output, labels, classes, class_names_of(data))
    if classifier.findings:
        for name, place in classifier.findings.items():
            rows[FINDING + name] = labels[:, place].astype(str)
    else:
        rows["label"] = np.array(classifier.classes, object)[labels]
    listing = Listing(rows, cue_names, {}, pd.DataFrame(columns=["source", "reason"]), [])
    about = {
        "classes": classifier.classes,
        "order": GIVEN,
        "findings": list(classifier.findings),
        "input": "as the data gives them",
        "fetched": {},
    }
    stored = _stored(classifier, output, labels) | {"picture": copies}
    outcomes = outcomes_of(listing, stored, about, thresholds or Thresholds(), threshold)
    measured = _looks(items)
    slices = slices_of(outcomes, [measured[name] for name in VIEWS], SliceSettings())
    edited = try_edits(classifier, items.picture, outcomes, slices, kinds, threshold)
    return examine_model(outcomes, slices, measured["factors"], items.picture, edited)


class _Called(nn.Module):
    """A model that is a plain function from a batch to its outputs."""

    def __init__(self, function: Any) -> None:
        super().__init__()
        if not callable(function):
            raise InputError(
                f"The model is a {type(function).__name__}. Give the module itself, with its weights."
            )
        self.function = function

    def forward(self, batch: Tensor) -> Any:
        return self.function(batch)


def _as_it_is(picture: Any) -> Tensor:
    return picture


def _rows(items: Items, cues: Data | None, group: Sequence[Any] | None) -> tuple[pd.DataFrame, list[str]]:
    """A listing's rows, still without the labels, and the names of its cues."""
    given = (
        {} if cues is None else {cue_name(str(name)): each for name, each in read_columns(cues, None).items()}
    )
    cue_names = list(given)
    if group is not None:
        given["group"] = read_columns({"group": group}, None)["group"]
    rows = pd.DataFrame({"source": [f"item {index}" for index in items.indices], "split": TEST})
    for name, column in given.items():
        if len(column) != items.size:
            raise InputError(
                f"{name!r} has {len(column):,} rows, and the data set has {items.size:,} items. Give a "
                "row for each."
            )
        rows[name] = column.iloc[items.indices].reset_index(drop=True)
    return rows, cue_names


def _run(classifier: Classifier, items: Items) -> tuple[Tensor, np.ndarray, np.ndarray]:
    """The model's raw outputs, the labels, and for each picture a number that its copies share."""
    labels = []

    def pictures() -> Iterator[Read]:
        for row in range(len(items.indices)):
            picture, label = items.item(row)
            labels.append(label.numpy())
            yield Read(row, picture_id(picture.float().numpy().tobytes()), picture)

    outputs, copies = [], []
    for batch in run_prepared(classifier, pictures()):
        outputs.append(batch.output.cpu())
        copies += [read.picture for read in batch.read]
    output = torch.cat(outputs)
    if output.isnan().any():
        raise InputError("The model gives NaN on some pictures. Check its weights.")
    return output, _whole_labels(np.stack(labels)), np.array(copies)


def _whole_labels(labels: np.ndarray) -> np.ndarray:
    """A class for each picture or, unless they are one-hot, a 0 or 1 for each picture and finding."""
    is_yes_or_no = labels.ndim == 2 and np.isin(labels, (0, 1)).all()
    if not is_yes_or_no and (labels.ndim != 1 or (labels % 1 != 0).any() or labels.min() < 0):
        raise InputError(
            "Each label must be a class's number from 0, or a 0 or 1 for each finding. Leave out the "
            "pictures that have none. A regression is not audited."
        )
    if is_yes_or_no and (labels.sum(1) == 1).all():
        return labels.argmax(1)
    return labels.astype(int)


def _learn_outputs(
    classifier: Classifier,
    output: Tensor,
    labels: np.ndarray,
    classes: Sequence[Any] | None,
    of_data: list[str] | None,
) -> None:
    """Note what the outputs are called, whether they are findings, and whether they are probabilities."""
    has_findings = labels.ndim == 2
    count = max(output.shape[1], 2)  # One score stands for two classes.
    needed = labels.shape[1] if has_findings else labels.max() + 1
    if needed > count or (has_findings and needed != output.shape[1]):
        raise InputError(
            f"The labels need {needed} outputs, and the model has {output.shape[1]}. Check both."
        )
    if classes is None:
        classes = of_data if of_data and len(set(of_data)) == len(of_data) == count else range(count)
    if len(classes) != count:
        raise InputError(
            f"`classes` has {len(classes)} names, and the model has {count}. Name each in order."
        )
    if not has_findings and len(np.unique(labels)) < 2:
        raise InputError("The pictures are all of one class. Give pictures of two classes or more.")
    names = class_names(Coded(np.arange(0), []), list(classes))
    classifier.notes["classes"] = names
    if has_findings:
        classifier.notes["findings"] = {name: place for place, name in enumerate(names)}
    classifier.learn_ending(output)


def _stored(classifier: Classifier, output: Tensor, labels: np.ndarray) -> Stored:
    kept = kept_of(classifier, classifier.logits(output), None if classifier.findings else labels)
    return kept | {"read": np.ones(len(labels), bool)}


def _looks(items: Items) -> dict[str, np.ndarray]:
    pictures = (Read(row, 0, looks(items.picture(row).rgb())) for row in range(len(items.indices)))
    parts = defaultdict(list)
    for _, arrays in in_chunks(pictures):
        for name, values in arrays.items():
            parts[name].append(values)
    return {name: np.concatenate(values) for name, values in parts.items()}
