"""The one pass over all images: the model's answer to each, and how each looks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from wcst.auditing.inputs.images import Images
from wcst.auditing.inputs.listing import Listing, findings_of
from wcst.auditing.inputs.picture import Picture
from wcst.auditing.inputs.stream import Rows
from wcst.auditing.looks import looks, stacked
from wcst.auditing.model.batches import Tagged, decoding_threads, run_prepared
from wcst.auditing.model.classifier import Classifier
from wcst.auditing.predictions.coding import among, categories
from wcst.auditing.settings import MOST_CLASSES_SCORED
from wcst.data.images import picture_id
from wcst.errors import InputError

_ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Predicted:
    listing: Listing
    answers: dict[str, np.ndarray]
    """Arrays with a row a picture: whether it was `read`, a `picture` that copies share, and its scores."""
    about: dict[str, Any]
    """The model's `classes`, their `order`, its `findings` and `input`, and what was `fetched`."""
    head: str | None
    """The linear layer that decides, if one does."""


def predict(model: Classifier, images: Images, kept: Rows) -> Predicted:
    """Each picture's looks, and the `features` that go into the model's head, are `kept`."""

    def prepared(row: int, picture: Picture) -> Tagged:
        copy = picture_id(f"{picture.pixels.shape}".encode() + picture.pixels.tobytes())
        return (row, copy, looks(picture.rgb())), model.prepare(picture.restored())

    read, copies = np.zeros(len(images), bool), np.zeros(len(images), np.int64)
    heads = set()
    for batch in run_prepared(model, images.scan(prepared, decoding_threads(model))):
        rows, its_copies, its_looks = (list(part) for part in zip(*batch.tags, strict=True))
        read[rows], copies[rows] = True, its_copies
        kept.put(rows, output=batch.output.cpu().numpy(), **stacked(its_looks))
        heads.add((batch.head, batch.features.shape[1]))
        if batch.head and len(heads) == 1:
            kept.put(rows, features=batch.features.cpu().numpy())

    listing = images.listing(outputs=kept["output"].shape[1])
    if listing.outputs:
        findings = {name: place for place, name in enumerate(findings_of(listing.rows))}
        model.notes.update(classes=list(listing.outputs), findings=findings)
    model.learn_ending(torch.from_numpy(kept["output"][np.flatnonzero(read)[:_ROWS_AT_ONCE]]))
    answers = _answers(model, listing, kept["output"], read) | {"read": read, "picture": copies}
    about = {key: model.notes[key] for key in ("classes", "order", "input", "fetched")}
    head = heads.pop()[0] if len(heads) == 1 else None
    return Predicted(listing, answers, about | {"findings": list(model.findings)}, head)


def embed(network: Classifier, images: Images, kept: Rows) -> None:
    """Keep each picture's features in another network, as its `embedding`."""
    pictures = images.scan(
        lambda row, picture: (row, network.prepare(picture.rgb())), decoding_threads(network)
    )
    for batch in run_prepared(network, pictures):
        kept.put(batch.tags, embedding=batch.features.cpu().numpy())


def _answers(model: Classifier, listing: Listing, outputs: Any, read: np.ndarray) -> dict[str, np.ndarray]:
    labels = None if model.findings else among(categories(listing.rows["label"]), model.classes).codes
    parts = []
    for start in range(0, len(read), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        logits = model.logits(torch.from_numpy(outputs[rows]))
        broken = (logits if model.findings else logits.softmax(1)).isnan().any(1).numpy()
        if broken.any():
            source = listing.rows["source"].iloc[start + broken.argmax()]
            raise InputError(f"The model gives NaN on {source}. Check its weights.")
        parts.append(_kept_of(model, logits, None if labels is None else labels[rows]))
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _kept_of(classifier: Classifier, logits: Tensor, labels: np.ndarray | None) -> dict[str, np.ndarray]:
    """What an audit keeps of some pictures' logits. A model with findings has no `labels`."""
    if labels is None:
        return {"scores": _without_noise(logits[:, list(classifier.findings.values())]).numpy()}
    chances = logits.softmax(1).numpy()
    found = {
        "predicted": chances.argmax(1),
        "confidence": chances.max(1),
        "label_probability": chances[np.arange(len(labels)), labels],
    }
    if logits.shape[1] <= MOST_CLASSES_SCORED:
        found["scores"] = _without_noise(logits).numpy()
    return found


def _without_noise(logits: Tensor) -> Tensor:
    """The last bits depend on the batch, and a ranking of the scores would make much of that."""
    return logits.round(decimals=4)
