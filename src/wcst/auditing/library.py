"""The audit of a model and pictures that are in memory."""

from collections.abc import Sequence
from typing import Any

from wcst.auditing.edits.kinds import OwnEdit, edits_named
from wcst.auditing.inputs.tensors import Tensors
from wcst.auditing.model.given import as_classifier
from wcst.auditing.report.presented import Audit, Findings
from wcst.auditing.run import run_audit
from wcst.auditing.settings import REMEDIES, Settings, Thresholds
from wcst.balance.columns import Data
from wcst.errors import InputError, suggestion


def audit_model(
    model: Any,
    data: Any,
    cues: Data | None = None,
    *,
    train: Any = None,
    group: Sequence[Any] | None = None,
    classes: Sequence[Any] | None = None,
    threshold: float | None = None,
    edits: Sequence[str | OwnEdit] | None = None,
    tried: Sequence[str] = REMEDIES,
    thresholds: Thresholds | None = None,
) -> Audit | Findings:
    """What a model's answers follow: the cues, the slices and the edits of `wcst audit --model`.

    `data` is a `Dataset` or `DataLoader` of (picture, label) that the model was not trained on. A picture is
    the tensor that the model takes. A label is the number of an output, or a 0 or 1 for each output, which
    gives `Findings`. `cues` is a table, and `group` a sequence of patients, with a row for each item of the
    data set in its own order. `classes` names the outputs. `edits` are built-in names, or functions from a
    PIL image to a PIL image; by default they are all the built-in ones.

    `train` is the data that it was trained on. With that, the remedies are `tried` if anything is found, and
    the result's `mended` is the state dict of one that helped. The model runs where it is, and never changes.
    """
    if threshold is not None and not 0 < threshold < 1:
        raise InputError(f"The threshold is {threshold:g}. Give a probability between 0 and 1.")
    remedies: list[Any] = [tried] if isinstance(tried, str) else list(tried)
    for name in remedies:
        if name not in REMEDIES:
            raise InputError(f"There is no remedy {name!r}. {suggestion(str(name), REMEDIES)}")
    kinds = edits_named([edits] if isinstance(edits, str) else edits)
    images = Tensors(data, train, cues, group, classes)
    settings = Settings(threshold, thresholds or Thresholds(), tried=[] if train is None else remedies)
    return run_audit(as_classifier(model, images.likely_classes), images, kinds, settings)
