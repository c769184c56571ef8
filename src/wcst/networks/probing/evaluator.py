"""The one evaluator: a model at any parameter vector. It serves every probe."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, Literal, TypeVar, get_args

import numpy as np
import torch
from torch import Tensor, nn

from wcst.errors import InputError
from wcst.networks.probing.borrowing import borrowed
from wcst.networks.probing.folding import Folded
from wcst.networks.probing.vectors import Shared, gaussian, trainable, vector_of
from wcst.networks.training.arithmetic import resolve_precision
from wcst.networks.training.graphs import replayed
from wcst.networks.training.inference import (
    STATISTICS_BATCH,
    batch_norms,
    evaluating,
    forward,
    outputs,
    recompute_statistics,
    shuffled,
)
from wcst.networks.training.memory import in_batches, undivided
from wcst.networks.training.pictures import Pictures, check_labels
from wcst.networks.training.settings import Precision

Loss = Callable[[Tensor, Tensor], Tensor]
"""The mean loss of outputs against labels."""
Statistics = Literal["frozen", "batch"]
"""BatchNorm's: those that the model came with, or each batch's own at the point that is measured."""
Found = TypeVar("Found")

_CHECKED_PICTURES = 8


@contextmanager
def probing(
    model: nn.Module,
    pictures: Pictures,
    loss: Loss = nn.functional.cross_entropy,
    statistics: Statistics = "frozen",
    dtype: torch.dtype | None = None,
    precision: Precision = "float32",
    layout: torch.memory_format = torch.preserve_format,
) -> Iterator["Evaluator"]:
    """An evaluator on the pictures' device, once a few of them have shown that the model can be measured."""
    if statistics not in ("frozen", "batch"):
        raise InputError(f"statistics must be 'frozen' or 'batch', not {statistics!r}.")
    if precision not in get_args(Precision):
        raise InputError(f"precision must be one of {get_args(Precision)}, not {precision!r}.")
    with borrowed(model, pictures.labels.device, dtype, layout) as plain:
        if not trainable(plain):
            raise InputError("The model has no parameter to move. Call requires_grad_() on those that may.")
        evaluator = Evaluator(plain, loss, statistics)
        evaluator.check(pictures)
        evaluator.bfloat16 = resolve_precision(precision, pictures.labels.device) == "bfloat16"
        yield evaluator


class Evaluator:
    """Changes the model that it is given, which `probing` has borrowed for it."""

    def __init__(self, model: nn.Module, loss: Loss, statistics: Statistics) -> None:
        self.model, self.centre = model.eval(), vector_of(model)
        self.parameters = list(trainable(model).values())
        self.output_dtype = self.centre.dtype
        self.bfloat16 = False
        self._loss, self._shared = loss, Shared(self.parameters)
        self._folded: Folded | None = None
        self._batch_norms = batch_norms(model) if statistics == "batch" else []
        # Such layers, timm's LeViT among them, derive values from their parameters on entering eval mode.
        self._caches = any(type(layer).train is not nn.Module.train for layer in model.modules())

    def at(self, vector: Tensor, statistics_from: Pictures | None = None) -> nn.Module:
        """The model at θ, until the next call, with BatchNorm's statistics recomputed if data is given."""
        if self._caches:
            self.model.train()
        self._shared.load(vector)
        if self._caches:
            self.model.eval()
        if statistics_from is not None:
            recompute_statistics(self.model, statistics_from, bfloat16=self.bfloat16)
        return self._folded.refresh() if self._folded else self.model

    def batches(self, pictures: Pictures) -> list[Tensor]:
        """Rows that can be measured apart: BatchNorm's batches, which are the same at every point."""
        return list(shuffled(pictures).tensor_split(max(1, len(pictures) // STATISTICS_BATCH)))

    def over(self, pictures: Pictures, work: Callable[[Any], Found], size: int) -> list[Found]:
        """`work` on the rows of each batch, of `size` unless BatchNorm has a say."""
        if self._batch_norms:
            return [undivided(rows, work) for rows in self.batches(pictures)]
        return list(in_batches(len(pictures), size, work))

    @contextmanager
    def measuring(self, model: nn.Module) -> Iterator[None]:
        with evaluating(model, self.bfloat16):
            for layer in self._batch_norms:
                layer.training = True
            yield

    def loss(self, vector: Tensor, pictures: Pictures) -> Tensor:
        model = self.at(vector)
        with self.measuring(model):
            logits = torch.cat(self.over(pictures, partial(forward, model, pictures), pictures.at_once()))
        labels = pictures.labels[shuffled(pictures)] if self._batch_norms else pictures.labels
        return mean_loss(logits, labels, self._loss)

    @contextmanager
    def repeating(self, measure: Callable[..., Tensor]) -> Iterator[Callable[..., Tensor]]:
        """`measure`, a function of tensors that will be called at many points, as fast as it can be had."""
        with replayed(measure, self.model) as fast:
            yield lambda *inputs: fast(*inputs).clone()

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
        # On a GPU, folding would cost more launches than it saves.
        if not self._batch_norms and not self._caches and self.centre.device.type == "cpu":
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


def drawn_rows(pictures: Pictures, size: int, *seed: int) -> Tensor:
    """A random sample of fewer pictures than there are."""
    if size < 1:
        raise InputError(f"A sample needs one image or more, not {size}.")
    # A stream apart from that of the direction with the same seed.
    rows = np.random.default_rng(seed).spawn(1)[0].choice(len(pictures), size, replace=False)
    return torch.from_numpy(rows).to(pictures.labels.device)


def mean_loss(logits: Tensor, labels: Tensor, loss: Loss = nn.functional.cross_entropy) -> Tensor:
    """Summed in float64, and left on the device. An overflow in the model gives infinity, never NaN."""
    value = loss(logits.double(), labels.double() if labels.is_floating_point() else labels)
    return value.detach().reshape(()).nan_to_num(math.inf, math.inf, math.inf)
