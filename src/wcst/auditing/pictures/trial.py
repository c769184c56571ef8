"""Trying the model on a few pictures, so that a mistake shows before anything long starts."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch

from wcst.auditing.pictures.classifier import Classifier
from wcst.auditing.pictures.depth import has_own_range
from wcst.auditing.pictures.predict import run
from wcst.auditing.predictions.coding import Coded, among, categories
from wcst.auditing.predictions.order import check_order
from wcst.data.split_column import TRAIN
from wcst.errors import InputError

_TRIED = 96


def try_out(classifier: Classifier, rows: pd.DataFrame, folder: Path) -> None:
    """Notes how the model takes its pictures and how it ends. `rows` are a listing's."""
    classifier.notes["unscaled"] = has_own_range(rows)
    trained = "split" in rows and bool((rows["split"] == TRAIN).any())
    rows = (rows[rows["split"] == TRAIN] if trained else rows).sample(frac=1, random_state=0)
    if classifier.findings:
        sample = rows.head(_TRIED)
    else:
        sample = rows.loc[rows.groupby("label").cumcount().nsmallest(_TRIED).index]
    batches = [
        ([read.row for read in batch.read], batch.output)
        for batch in run(classifier, sample["file"].tolist(), folder)
    ]
    if not batches:
        raise InputError(f"None of {len(sample)} pictures tried in {folder} can be read. Check --images.")
    output = torch.cat([output for _, output in batches])
    classifier.learn_ending(output)
    logits = classifier.logits(output)
    if not classifier.findings:
        predicted = Coded(logits.argmax(1).cpu().numpy(), classifier.classes)
        read = np.concatenate([read for read, _ in batches])
        labels = among(categories(sample["label"]), classifier.classes)[read]
        check_order(labels, predicted, np.full(len(output), trained), classifier.notes["order"])
