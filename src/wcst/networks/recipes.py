"""Ready-made values for an architecture's `augment`, `loss` and `optimizer`, to use or to copy.

A study names one as `wcst.networks.recipes:color_jitter`.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn


def color_jitter(batch: Tensor) -> Tensor:
    """Give each channel of each picture a contrast and a brightness of its own."""
    shape = (len(batch), 3, 1, 1)
    contrast = torch.empty(shape, device=batch.device).uniform_(0.9, 1.1)
    brightness = torch.empty(shape, device=batch.device).uniform_(-0.2, 0.2)
    return batch * contrast + brightness


def label_smoothing(logits: Tensor, labels: Tensor) -> Tensor:
    return nn.functional.cross_entropy(logits, labels, label_smoothing=0.1)


class SharpnessAware(torch.optim.SGD):
    """SGD with the gradient from `radius` uphill (Foret et al. 2021, "Sharpness-Aware Minimization")."""

    def __init__(self, parameters: list[nn.Parameter], radius: float = 0.05) -> None:
        super().__init__(parameters, lr=0.05, momentum=0.9)
        self.radius = radius

    @torch.no_grad()
    def step(self, closure: Callable[[], Any]) -> Any:  # type: ignore[override]
        loss = closure()
        gradients = {
            parameter: parameter.grad
            for group in self.param_groups
            for parameter in group["params"]
            if parameter.grad is not None
        }
        norm = nn.utils.get_total_norm(gradients.values())
        starts = {parameter: parameter.clone() for parameter in gradients}
        for parameter, gradient in gradients.items():
            parameter += self.radius * gradient / (norm + 1e-12)
        closure()
        for parameter, start in starts.items():
            parameter.copy_(start)
        super().step()
        return loss
