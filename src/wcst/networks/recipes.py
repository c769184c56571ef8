"""Ready-made values for an architecture's `augment`, `loss` and `optimizer`, to use or to copy.

A study names one as `wcst.networks.recipes:color_jitter`, or with its arguments as
`{function: "wcst.networks.recipes:mixup", alpha: 0.4}`.
"""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from wcst.errors import InputError
from wcst.networks.training.inference import logits_of


def color_jitter(batch: Tensor) -> Tensor:
    """Give each channel of each picture a contrast and a brightness of its own."""
    shape = (len(batch), 3, 1, 1)
    contrast = torch.empty(shape, device=batch.device).uniform_(0.9, 1.1)
    brightness = torch.empty(shape, device=batch.device).uniform_(-0.2, 0.2)
    return batch * contrast + brightness


def label_smoothing(logits: Tensor, labels: Tensor) -> Tensor:
    return nn.functional.cross_entropy(logits, labels, label_smoothing=0.1)


def spectral_decoupling(logits: Tensor, labels: Tensor, strength: float = 0.1) -> Tensor:
    """Cross-entropy plus `strength` / 2 times the mean squared logit (Pezeshki et al. 2021)."""
    return nn.functional.cross_entropy(logits, labels) + strength / 2 * logits.square().mean()


def mixup(model: nn.Module, images: Tensor, labels: Tensor, alpha: float = 0.2) -> Tensor:
    """A loss. Each image and its label are blended with another of the batch (Zhang et al. 2018)."""
    share = torch.distributions.Beta(float(alpha), float(alpha)).sample().item() if alpha else 1.0
    others = torch.randperm(len(images), device=images.device)
    logits = logits_of(model(share * images + (1 - share) * images[others]))
    own, other = (nn.functional.cross_entropy(logits, each) for each in (labels, labels[others]))
    return share * own + (1 - share) * other


class GroupDRO:
    """A loss: the groups' mean losses, under weights that grow with each group's (Sagawa et al. 2020).

    The groups are the label crossed with the `cue`. One that is absent from a batch has a loss of 0 there.
    """

    def __init__(self, cue: str, step: float = 0.01) -> None:
        self.cue, self.step = cue, step
        self.log_weights: Tensor | None = None

    def __call__(self, logits: Tensor, labels: Tensor, cues: Mapping[str, Tensor]) -> Tensor:
        classes = logits.shape[1]
        members = nn.functional.one_hot(labels * classes + cues[self.cue], classes**2).to(logits.dtype)
        losses = nn.functional.cross_entropy(logits, labels, reduction="none")
        means = (losses[:, None] * members).sum(0) / members.sum(0).clamp(min=1)
        self.log_weights = (0 if self.log_weights is None else self.log_weights) + self.step * means.detach()
        return (self.log_weights.softmax(0) * means).sum()

    def check_data(self, labels: Tensor, cues: Mapping[str, Tensor]) -> None:
        if self.cue not in cues:
            raise InputError(
                f"GroupDRO's cue {self.cue!r} is not among those of the cue set: {', '.join(cues)}."
            )
        if torch.equal(cues[self.cue], labels):
            raise InputError(
                f"{self.cue} gives the label in every training image, so GroupDRO has no group in which it "
                "misleads. Give it a predictivity under 1."
            )

    def state_dict(self) -> dict[str, Any]:
        return {"log_weights": self.log_weights}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.log_weights = state["log_weights"]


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
