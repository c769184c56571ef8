"""The one evaluator: a model at any parameter vector. It serves every probe."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn

from wcst.errors import InputError
from wcst.probes.borrowing import borrowed
from wcst.probes.folding import Folded
from wcst.probes.vectors import gaussian, load_vector, trainable, vector_of
from wcst.training.inference import (
    STATISTICS_BATCH,
    batch_norms,
    evaluating,
    forward,
    outputs,
    recompute_statistics,
    shuffled,
)
from wcst.training.pictures import Pictures, check_labels

Loss = Callable[[Tensor, Tensor], Tensor]
"""The mean loss of outputs against labels."""
Statistics = Literal["frozen", "batch"]
"""BatchNorm's: those that the model came with, or each batch's own at the point that is measured."""

_CHECKED_PICTURES = 8


@contextmanager
def probing(
    model: nn.Module,
    pictures: Pictures,
    loss: Loss = nn.functional.cross_entropy,
    statistics: Statistics = "frozen",
    dtype: torch.dtype | None = None,
) -> Iterator["Evaluator"]:
    """An evaluator on the pictures' device, once a few of them have shown that the model can be measured."""
    if statistics not in ("frozen", "batch"):
        raise InputError(f"statistics must be 'frozen' or 'batch', not {statistics!r}.")
    with borrowed(model, pictures.labels.device, dtype) as plain:
        if not trainable(plain):
            raise InputError("The model has no parameter to move. Call requires_grad_() on those that may.")
        evaluator = Evaluator(plain, loss, statistics)
        evaluator.check(pictures)
        yield evaluator


class Evaluator:
    """Changes the model that it is given, which `probing` has borrowed for it."""

    def __init__(self, model: nn.Module, loss: Loss, statistics: Statistics) -> None:
        self.model, self.centre = model.eval(), vector_of(model)
        self.parameters = list(trainable(model).values())
        self.output_dtype = self.centre.dtype
        self._loss = loss
        self._folded: Folded | None = None
        self._batch_norms = batch_norms(model) if statistics == "batch" else []
        # Such layers, timm's LeViT among them, derive values from their parameters on entering eval mode.
        self._caches = any(type(layer).train is not nn.Module.train for layer in model.modules())

    def at(self, vector: Tensor, statistics_from: Pictures | None = None) -> nn.Module:
        """The model at θ, until the next call, with BatchNorm's statistics recomputed if data is given."""
        if self._caches:
            self.model.train()
        load_vector(self.parameters, vector)
        if self._caches:
            self.model.eval()
        if statistics_from is not None:
            recompute_statistics(self.model, statistics_from)
        return self._folded.refresh() if self._folded else self.model

    def batches(self, pictures: Pictures) -> list[Any]:
        """The same rows at every point."""
        if not self._batch_norms:
            return list(pictures.slices())
        return list(shuffled(pictures).tensor_split(max(1, len(pictures) // STATISTICS_BATCH)))

    @contextmanager
    def measuring(self, model: nn.Module) -> Iterator[None]:
        with evaluating(model):
            for layer in self._batch_norms:
                layer.training = True
            yield

    def loss(self, vector: Tensor, pictures: Pictures) -> float:
        model, batches = self.at(vector), self.batches(pictures)
        with self.measuring(model):
            logits = torch.cat([forward(model, pictures, rows) for rows in batches])
        return mean_loss(logits, torch.cat([pictures.labels[rows] for rows in batches]), self._loss)

    def check(self, pictures: Pictures) -> None:
        """The outputs must fit the labels, repeat, keep their precision and follow the parameters."""
        few = pictures[:_CHECKED_PICTURES]
        moved = self.centre + 0.1 * self.centre.abs().mean().clamp(min=1e-3) * gaussian(self.centre, 0)
        with _refusing_half_precision(self.model):
            first = outputs(self.at(self.centre), few)
        if self._loss is nn.functional.cross_entropy:
            check_labels(first, pictures.labels)
        if first.isnan().any():
            raise InputError("The model's outputs are NaN. Check its weights and the data.")
        elsewhere, again = (outputs(self.at(vector), few) for vector in (moved, self.centre))
        if not _close(first, again, 1e-5):
            raise InputError(
                "The model gives other outputs each time, even in eval mode, so differences of its loss mean "
                "nothing. Turn off its noise or dropout there."
            )
        if torch.equal(first, elsewhere):
            raise InputError(
                "The model's outputs do not change with its trainable parameters. Check forward."
            )
        self.output_dtype = first.dtype
        if not self._batch_norms and not self._caches:
            self._folded = Folded(self.model)
            if not _close(outputs(self.at(moved), few), elsewhere, 1e-3):
                self._folded = None
            self.at(self.centre)


def _close(first: Tensor, second: Tensor, share: float) -> bool:
    return torch.allclose(first, second, rtol=0, atol=share * first.nan_to_num(0, 0, 0).abs().max().item())


@contextmanager
def _refusing_half_precision(model: nn.Module) -> Iterator[None]:
    def refuse(_: nn.Module, __: Any, output: Any) -> None:
        if isinstance(output, Tensor) and output.dtype in (torch.bfloat16, torch.float16):
            raise InputError(
                f"The model computes in {output.dtype}, which is too coarse for differences of losses. "
                "Take autocast out of its forward."
            )

    with ExitStack() as hooks:
        for layer in model.modules():
            if not isinstance(layer, torch.jit.ScriptModule):
                hooks.enter_context(layer.register_forward_hook(refuse))
        yield


def drawn(pictures: Pictures, size: int | None, *seed: int) -> Pictures:
    """A random sample. None takes all."""
    if size is not None and size < 1:
        raise InputError(f"A sample needs one picture or more, not {size}.")
    if size is None or size >= len(pictures):
        return pictures
    # A stream apart from that of the direction with the same seed.
    rows = np.random.default_rng(seed).spawn(1)[0].choice(len(pictures), size, replace=False)
    return pictures[torch.from_numpy(rows).to(pictures.labels.device)]


def mean_loss(logits: Tensor, labels: Tensor, loss: Loss = nn.functional.cross_entropy) -> float:
    """Summed in float64. An overflow anywhere in the model gives infinity, never NaN."""
    value = loss(logits.double(), labels.double() if labels.is_floating_point() else labels).item()
    return value if math.isfinite(value) else math.inf
