"""Getting the model, and trying it on a few pictures, so that a mistake shows before anything long starts."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import torch

from wcst.auditing.inputs.files import ImageFiles
from wcst.auditing.inputs.listing import task_of
from wcst.auditing.model.batches import Batch, decoding_threads, run_prepared
from wcst.auditing.model.classifier import Classifier
from wcst.auditing.model.loading import in_grey, obtain
from wcst.auditing.predictions.coding import Coded, among, categories
from wcst.auditing.predictions.order import check_order
from wcst.data.split_column import TRAIN
from wcst.errors import InputError
from wcst.networks.loading.spec import ModelSpec

_TRIED = 96


def fetch_model(spec: ModelSpec, images: ImageFiles, classes: Sequence[str] | None = None) -> Classifier:
    rows = images.listed.rows
    model = obtain(spec, classes=classes, **task_of(rows))
    trained = "split" in rows and bool((rows["split"] == TRAIN).any())
    rows = (rows[rows["split"] == TRAIN] if trained else rows).sample(frac=1, random_state=0)
    rows = (
        rows.head(_TRIED)
        if model.findings
        else rows.loc[rows.groupby("label").cumcount().nsmallest(_TRIED).index]
    )
    model, batches = _in_colour_or_grey(
        model, ImageFiles(replace(images.listed, rows=rows), images.folder), spec
    )

    output = torch.cat([batch.output for batch in batches])
    model.learn_ending(output)
    logits = model.logits(output)
    if not model.findings:
        predicted = Coded(logits.argmax(1).cpu().numpy(), model.classes)
        read = np.concatenate([batch.tags for batch in batches])
        labels = among(categories(rows["label"]), model.classes)[read]
        check_order(labels, predicted, np.full(len(output), trained), model.notes["order"])
    return model


def _in_colour_or_grey(
    model: Classifier, sample: ImageFiles, spec: ModelSpec
) -> tuple[Classifier, list[Batch]]:
    """A model that fails on three channels may take one."""
    try:
        return model, _run(model, sample)
    except InputError:
        if not spec.transform:
            with suppress(InputError):
                return (grey := in_grey(model)), _run(grey, sample)
        raise


def _run(model: Classifier, sample: ImageFiles) -> list[Batch]:
    pictures = sample.scan(
        lambda row, picture: (row, model.prepare(picture.restored())), decoding_threads(model)
    )
    return list(run_prepared(model, pictures))
