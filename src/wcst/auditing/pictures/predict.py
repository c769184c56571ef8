"""Running the model over any number of pictures in a fixed amount of memory."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from wcst.auditing.pictures.classifier import Classifier
from wcst.auditing.pictures.depth import for_viewing
from wcst.auditing.pictures.stream import Decode, Read, read_pictures, write_rows
from wcst.auditing.predictions.coding import among, categories
from wcst.auditing.settings import MOST_CLASSES_SCORED
from wcst.errors import InputError
from wcst.networks.training.device import device_of
from wcst.networks.training.inference import evaluating
from wcst.networks.training.memory import in_batches

_MOST_IN_A_BATCH = 256
_MOST_DECODING_THREADS = 8


class Batch(NamedTuple):
    read: list[Read]
    output: Tensor
    head: str | None
    """The name of the linear layer that decides, if one does."""
    features: Tensor
    """What goes into that layer, or else the output."""


def decoding_threads(classifier: Classifier) -> int:
    """On a CPU they share the model's own cores. A GPU would wait for one, so it gets several."""
    if device_of(classifier.module).type == "cpu":
        return torch.get_num_threads()
    # Two at least, so that the next pictures are decoded while the card works.
    return max(min(os.cpu_count() or 1, _MOST_DECODING_THREADS), torch.get_num_threads(), 2)


def run(
    classifier: Classifier, files: Sequence[str], folder: Path, decode: Decode | None = None
) -> Iterator[Batch]:
    """The model's outputs for each file that can be read."""
    threads = decoding_threads(classifier)
    pictures = read_pictures(files, folder, classifier.prepare, threads, decode or classifier.decode)
    return run_prepared(classifier, pictures)


def run_prepared(classifier: Classifier, pictures: Iterator[Read]) -> Iterator[Batch]:
    """The model's outputs for pictures whose `value` is the tensor that it takes."""
    module, device = classifier.module, device_of(classifier.module)
    last: dict[str, tuple[str, Tensor, Tensor]] = {}

    def answer(pictures: list[Read], rows: slice) -> Batch:
        read = pictures[rows]
        last.clear()
        output = classifier.raw(torch.stack([each.value for each in read]).to(device))
        if last and _decides(last["call"][2], output):
            return Batch(read, output, last["call"][0], last["call"][1].reshape(len(read), -1).float())
        return Batch(read, output, None, output)

    with ExitStack() as stack:
        stack.enter_context(evaluating(module))
        for name, layer in module.named_modules():
            if isinstance(layer, nn.Linear) and not isinstance(layer, torch.jit.ScriptModule):
                hook = layer.register_forward_hook(
                    lambda _, x, y, name=name: last.update(call=(name, x[0], y))
                )
                stack.callback(hook.remove)
        for read in _batches(pictures, 1 << (19 if device.type == "cpu" else 24)):
            yield from in_batches(len(read), len(read), partial(answer, read))


def _batches(pictures: Iterator[Read], numbers: int) -> Iterator[list[Read]]:
    """Runs of pictures of one shape."""
    batch: list[Read] = []
    for read in pictures:
        full = len(batch) >= min(_MOST_IN_A_BATCH, numbers / read.value.numel())
        if batch and (full or read.value.shape != batch[0].value.shape):
            yield batch
            batch = []
        batch.append(read)
    if batch:
        yield batch


def _decides(last: Tensor, output: Tensor) -> bool:
    if last.numel() != output.numel():
        return False
    last = last.reshape(output.shape).float()
    endings = last, last.softmax(1), last.log_softmax(1), last.sigmoid()
    return any(torch.allclose(ending, output, atol=1e-4) for ending in endings)


def write_outputs(path: Path, classifier: Classifier, listed: pd.DataFrame, folder: Path) -> None:
    """The model's answer to each `file` listed, its `scores`, and the `features` that it rests on."""
    files = listed["file"].tolist()
    heads = set()
    labels = None if classifier.findings else among(categories(listed["label"]), classifier.classes).codes
    with write_rows(path, len(files), folder) as stored:
        for batch in run(classifier, files, folder):
            rows, logits = [read.row for read in batch.read], classifier.logits(batch.output).cpu()
            if (logits if classifier.findings else logits.softmax(1)).isnan().any():
                raise InputError(
                    f"The model gives NaN on {files[rows[0]]} or one soon after. Check its weights."
                )
            arrays = {"picture": np.array([read.picture for read in batch.read])}
            arrays |= kept_of(classifier, logits, None if labels is None else labels[rows])
            heads.add((batch.head, batch.features.shape[1]))
            if batch.head and len(heads) == 1:
                arrays["features"] = batch.features.cpu().numpy()
            stored.put(rows, **arrays)
        about = {key: classifier.notes[key] for key in ("classes", "order", "input", "fetched")}
        about |= {"findings": list(classifier.findings), "head": heads.pop()[0] if len(heads) == 1 else None}
        # A string attribute may be no longer than 64 kB, which many classes exceed.
        stored.file["about"] = json.dumps(about)


def kept_of(classifier: Classifier, logits: Tensor, labels: np.ndarray | None) -> dict[str, np.ndarray]:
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


def write_embedding(path: Path, classifier: Classifier, listed: pd.DataFrame, folder: Path) -> None:
    with write_rows(path, len(listed), folder) as stored:
        for batch in run(classifier, listed["file"].tolist(), folder, for_viewing(listed)):
            stored.put([read.row for read in batch.read], features=batch.features.cpu().numpy())
