"""The audit of a model and pictures that are in memory."""

from collections.abc import Sequence
from typing import Any

from wcst.auditing.edits.kinds import OwnEdit, edits_named
from wcst.auditing.inputs.tensors import Tensors
from wcst.auditing.model.given import as_classifier
from wcst.auditing.model.loading import obtain
from wcst.auditing.report.presented import Audit, Findings
from wcst.auditing.run import run_audit
from wcst.auditing.settings import (
    REMEDIES,
    Network,
    Settings,
    Thresholds,
    for_parts,
    known_parts,
    known_remedies,
)
from wcst.balance.columns import Data
from wcst.errors import InputError
from wcst.networks.training.device import device_of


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
    subject: Any = None,
    parts: bool | str = False,
    unwanted: Sequence[int] = (),
) -> Audit | Findings:
    """What a model's answers follow: the cues, the slices and the edits of `wcst audit --model`.

    `data` is a `Dataset` or `DataLoader` of (picture, label) that the model was not trained on. A picture is
    the tensor that the model takes. A label is the number of an output, or a 0 or 1 for each output, which
    gives `Findings`. `cues` is a table, and `group` a sequence of patients, with a row for each item of the
    data set in its own order. `classes` names the outputs. `edits` are built-in names, or functions from a
    PIL image to a PIL image; by default they are all the built-in ones.

    `train` is the data that it was trained on. With that, copies of its images are not held out, the remedies
    are `tried` if anything is found, and the result's `mended` is the state dict of one that helped.

    `subject` is where the true evidence lies: a box (left, top, right, bottom) in shares of the image, or a
    mask for each item of `data` and then of `train`. `parts` is True, or names the network that finds them,
    and `unwanted` are the numbers of those that should not matter.

    The model runs where it is, and never changes.
    """
    if threshold is not None and not 0 < threshold < 1:
        raise InputError(f"The threshold is {threshold:g}. Give a probability between 0 and 1.")
    remedies = known_remedies([tried] if isinstance(tried, str) else tried)
    settings = Settings(
        threshold,
        thresholds or Thresholds(),
        tried=[] if train is None else remedies,
        unwanted=known_parts(unwanted),
    )
    kinds = edits_named([edits] if isinstance(edits, str) else edits, has_subject=subject is not None)
    images = Tensors(data, train, cues, group, classes)
    classifier, spared = (
        as_classifier(model, images.likely_classes),
        None if subject is None else images.subject(subject),
    )
    network = None
    if parts or settings.unwanted:
        network = obtain(for_parts(Network(parts) if isinstance(parts, str) else None))
        network.module.to(device_of(classifier.module))
    return run_audit(classifier, images, kinds, settings, subject=spared, parts_network=network)
