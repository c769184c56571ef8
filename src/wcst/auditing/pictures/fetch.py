"""Getting the model, and trying it on a few pictures, so that a mistake shows before anything long starts."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from wcst.auditing.pictures.classifier import Classifier, obtain
from wcst.auditing.pictures.listing import task_of
from wcst.auditing.pictures.trial import try_out
from wcst.networks.loading.spec import ModelSpec


def fetch_model(
    spec: ModelSpec, rows: pd.DataFrame, folder: Path, classes: Sequence[str] | None
) -> Classifier:
    """`rows` are a listing's."""
    classifier = obtain(spec, classes=classes, **task_of(rows))
    try_out(classifier, rows, folder)
    return classifier
