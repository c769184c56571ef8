"""Getting the model, and trying it on a few pictures, so that a mistake shows before anything long starts."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from wcst.auditing.coding import Coded, among, categories
from wcst.auditing.model.classifier import Classifier, obtain
from wcst.auditing.model.predict import run
from wcst.auditing.order import check_order
from wcst.auditing.settings import ModelSpec
from wcst.data.split_column import TRAIN
from wcst.errors import InputError

_TRIED = 96


def fetch_model(
    spec: ModelSpec, rows: pd.DataFrame, folder: Path, classes: Sequence[str] | None
) -> Classifier:
    """`rows` are a listing's."""
    classifier = obtain(spec, categories(rows["label"]).names, classes)
    trained = "split" in rows and bool((rows["split"] == TRAIN).any())
    rows = (rows[rows["split"] == TRAIN] if trained else rows).sample(frac=1, random_state=0)
    sample = rows.loc[rows.groupby("label").cumcount().nsmallest(_TRIED).index]
    batches = [
        ([read.row for read in batch.read], batch.output)
        for batch in run(classifier, sample["file"].tolist(), folder)
    ]
    if not batches:
        raise InputError(f"None of {len(sample)} pictures tried in {folder} can be read. Check --images.")
    output = torch.cat([output for _, output in batches])
    classifier.learn_ending(output)
    predicted = Coded(classifier.logits(output).argmax(1).cpu().numpy(), classifier.classes)
    labels = among(categories(sample["label"]), classifier.classes)[
        np.concatenate([read for read, _ in batches])
    ]
    check_order(labels, predicted, np.full(len(output), trained), classifier.notes["order"])
    return classifier
