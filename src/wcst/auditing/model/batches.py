"""Running the model over any number of pictures in a fixed amount of memory."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from wcst.auditing.model.classifier import Classifier
from wcst.auditing.model.outputs import is_made_from
from wcst.errors import InputError
from wcst.networks.training.device import device_of
from wcst.networks.training.inference import evaluating
from wcst.networks.training.memory import in_batches

Tagged = tuple[Any, Tensor]
"""Whatever the caller wants back with a picture's output, and the tensor that the model takes."""
_MOST_IN_A_BATCH = 256
_MOST_DECODING_THREADS = 8


class Batch(NamedTuple):
    tags: list[Any]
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


def run_prepared(classifier: Classifier, pictures: Iterator[Tagged]) -> Iterator[Batch]:
    module, device = classifier.module, device_of(classifier.module)
    last: dict[str, tuple[str, Tensor, Tensor]] = {}

    def answer(pictures: list[Tagged], rows: slice) -> Batch:
        tags, tensors = (list(part) for part in zip(*pictures[rows], strict=True))
        last.clear()
        output = classifier.raw(torch.stack(tensors).to(device))
        if last and _decides(last["call"][2], output):
            return Batch(tags, output, last["call"][0], last["call"][1].reshape(len(tags), -1).float())
        return Batch(tags, output, None, output)

    with ExitStack() as stack:
        stack.enter_context(evaluating(module, classifier.bfloat16))
        for name, layer in module.named_modules():
            if isinstance(layer, nn.Linear) and not isinstance(layer, torch.jit.ScriptModule):
                hook = layer.register_forward_hook(
                    lambda _, x, y, name=name: last.update(call=(name, x[0], y))
                )
                stack.callback(hook.remove)
        statistics = {name: values.clone() for name, values in module.named_buffers() if "running_" in name}
        for batch in _batches(pictures, 1 << (19 if device.type == "cpu" else 24)):
            answers = list(in_batches(len(batch), len(batch), partial(answer, batch)))
            _require_unchanged(module, statistics)
            statistics = {}
            yield from answers


def _require_unchanged(module: nn.Module, statistics: dict[str, Tensor]) -> None:
    """An exported model keeps the mode that it was exported in."""
    if not all(torch.equal(module.get_buffer(name), values) for name, values in statistics.items()):
        for name, values in statistics.items():
            module.get_buffer(name).copy_(values)
        raise InputError(
            "The model stays in train mode, and would learn from the audit. Export it after eval()."
        )


def _batches(pictures: Iterator[Tagged], numbers: int) -> Iterator[list[Tagged]]:
    """Runs of pictures of one shape."""
    batch: list[Tagged] = []
    for tag, tensor in pictures:
        full = len(batch) >= min(_MOST_IN_A_BATCH, numbers / tensor.numel())
        if batch and (full or tensor.shape != batch[0][1].shape):
            yield batch
            batch = []
        batch.append((tag, tensor))
    if batch:
        yield batch


def _decides(last: Tensor, output: Tensor) -> bool:
    is_the_output = last.numel() == output.numel() and torch.equal(last.float().reshape_as(output), output)
    return is_the_output or is_made_from(output, last)
