"""A quicker twin of a model: with BatchNorm folded away, and in bfloat16 where the hardware has it."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from wcst.auditing.model.batches import run_prepared
from wcst.auditing.model.classifier import Classifier
from wcst.networks.probing.folding import Folded
from wcst.networks.training.arithmetic import resolve_precision
from wcst.networks.training.device import device_of

_LARGEST_ERROR = 0.05  # As a share of the logits' spread.


def quicker(model: Classifier) -> Classifier | None:
    """None if nothing would be gained."""
    if not any(isinstance(layer, nn.Conv2d | nn.Linear) for layer in model.module.modules()):
        return None
    twin, shared = Folded(model.module).refresh(), set(model.module.parameters())
    for weights in twin.parameters():
        if weights not in shared and weights.ndim == 4:
            weights.data = weights.data.contiguous(memory_format=torch.channels_last)
    bfloat16 = resolve_precision("auto", device_of(twin)) == "bfloat16"
    if twin is model.module and not bfloat16:
        return None
    return replace(model, module=twin, notes=dict(model.notes), bfloat16=bfloat16)


def agrees(twin: Classifier, model: Classifier, pictures: list[Tensor]) -> bool:
    rough, exact = (
        torch.cat([each.logits(batch.output) for batch in run_prepared(each, enumerate(pictures))])
        for each in (twin, model)
    )
    same_answers = (
        torch.equal(rough > 0, exact > 0) if model.findings else torch.equal(rough.argmax(1), exact.argmax(1))
    )
    return same_answers and bool((rough - exact).abs().mean() <= _LARGEST_ERROR * exact.std(0).mean())
