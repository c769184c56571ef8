"""The one evaluator: a model at any parameter vector. It serves surfaces, curvature, curves and planes."""

import copy
import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from wcst.probes.folding import Folded
from wcst.probes.vectors import load_vector, trainable, vector_of
from wcst.training.device import Device, choose_device
from wcst.training.inference import outputs, recompute_statistics
from wcst.training.pictures import Pictures

Loss = Callable[[Tensor, Tensor], Tensor]
"""The mean loss of outputs against labels."""


class Evaluator:
    """Works on a copy, so the model that it is given never changes."""

    def __init__(self, model: nn.Module, device: Device = None, dtype: torch.dtype | None = None) -> None:
        self.device = choose_device(device)
        self._model = copy.deepcopy(model).to(self.device, dtype).eval()
        self._parameters = list(trainable(self._model).values())
        self._folded = Folded(self._model)
        self.centre = vector_of(self._model)

    def at(self, vector: Tensor, statistics_from: Pictures | None = None) -> nn.Module:
        """The model at θ, until the next call. BatchNorm's statistics stay frozen unless data is given."""
        load_vector(self._parameters, vector)
        if statistics_from is not None:
            recompute_statistics(self._model, statistics_from)
        return self._folded.refresh()

    def loss(self, vector: Tensor, pictures: Pictures, loss: Loss = nn.functional.cross_entropy) -> float:
        return mean_loss(outputs(self.at(vector), pictures), pictures.labels, loss)


def mean_loss(logits: Tensor, labels: Tensor, loss: Loss = nn.functional.cross_entropy) -> float:
    """Summed in float64. An overflow anywhere in the model gives infinity, never NaN."""
    value = loss(logits.double(), labels.double() if labels.is_floating_point() else labels).item()
    return value if math.isfinite(value) else math.inf
