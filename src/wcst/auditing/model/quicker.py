"""Quicker twins of a model: with BatchNorm folded away, and also in bfloat16 where the hardware has it."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from wcst.auditing.model.batches import run_prepared
from wcst.auditing.model.classifier import Classifier
from wcst.errors import InputError
from wcst.networks.probing.folding import Folded
from wcst.networks.training.arithmetic import resolve_precision
from wcst.networks.training.device import device_of

# As shares of the logits' spread.
_ROUNDING, _ROUGH = 1e-3, 0.05


def folded(model: Classifier, pictures: list[Tensor]) -> Classifier:
    """A twin that gives the same logits on these pictures, or else the model itself."""
    module, shared = Folded(model.module).refresh(), set(model.module.parameters())
    for weights in module.parameters():
        if weights not in shared and weights.ndim == 4:
            weights.data = weights.data.contiguous(memory_format=torch.channels_last)
    twin = replace(model, module=module)
    return twin if module is not model.module and _agrees(twin, model, pictures, _ROUNDING) else model


def in_bfloat16(model: Classifier, pictures: list[Tensor]) -> Classifier:
    """A rough twin that gives the same answers on these pictures, or else the model itself."""
    gains = any(isinstance(layer, nn.Conv2d | nn.Linear) for layer in model.module.modules())
    gains = gains and resolve_precision("auto", device_of(model.module)) == "bfloat16"
    twin = replace(model, bfloat16=True)
    return twin if gains and _agrees(twin, model, pictures, _ROUGH) else model


def _agrees(twin: Classifier, model: Classifier, pictures: list[Tensor], error: float) -> bool:
    try:
        ours, theirs = (
            torch.cat([each.logits(batch.output) for batch in run_prepared(each, enumerate(pictures))])
            for each in (twin, model)
        )
    except InputError:  # Some models fail in another layout or precision.
        return False
    answers = [logits > 0 if model.findings else logits.argmax(1) for logits in (ours, theirs)]
    return torch.equal(*answers) and bool((ours - theirs).abs().mean() <= error * theirs.std(0).mean())
