"""The one training loop: preference runs, solutions, basins, curves and complexity all use it."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from wcst.errors import DivergedError, InputError
from wcst.networks.training.arithmetic import arithmetic, deterministic_algorithms, resolve_precision
from wcst.networks.training.checkpoint import Checkpoint, State
from wcst.networks.training.device import Device, choose_device
from wcst.networks.training.graphs import replayed
from wcst.networks.training.inference import (
    error_rate,
    evaluating,
    forward,
    frozen_layers,
    is_batch_norm,
    recompute_statistics,
    shuffled,
)
from wcst.networks.training.pictures import Data, Pictures, check_labels, on_device
from wcst.networks.training.settings import TrainSettings
from wcst.progress import Progress

# The error seen while training overstates the one in eval mode, so look well before it gets there.
_LOOK_AT_TIMES_THRESHOLD = 4
_GLANCE = 128

BatchLoss = Callable[[Tensor, Tensor, Tensor], Tensor]
"""A batch's loss from its logits, its labels and its rows of the data."""


@dataclass
class History:
    """The mean training loss of each epoch, and what `watch` returned, by epoch."""

    losses: list[float] = field(default_factory=list)
    watched: list[tuple[int, Any]] = field(default_factory=list)
    steps: list[tuple[int, float]] = field(default_factory=list)
    """Each batch's size, and its summed loss before the model learned from it."""


def train(
    model: nn.Module,
    data: Data,
    settings: TrainSettings | None = None,
    *,
    seed: int = 0,
    device: Device = None,
    watch: Callable[[int], Any] | None = None,
    loss: BatchLoss | None = None,
    checkpoint: Checkpoint | None = None,
) -> History:
    """Train `model` in place on mean cross-entropy, and leave it in eval mode with fresh statistics.

    `data` is a part of a split or a pair of tensors. `seed` sets the order of the batches.
    `watch(epochs_done)` is called before training and after each epoch.
    A part of the model whose parameters are all frozen keeps its BatchNorm statistics too.
    """
    settings, device = settings or TrainSettings(), choose_device(device)
    strict = settings.precision == "float32"
    pictures = on_device(data, device)
    with (
        torch.random.fork_rng(devices=[device] if device.type == "cuda" else []),
        arithmetic(tf32=not strict, deterministic=strict),
        torch.inference_mode(False),
        torch.enable_grad(),
    ):
        torch.manual_seed(seed)
        with evaluating(model.to(device)):
            logits = forward(model, pictures, slice(2))
        if loss is None:
            check_labels(logits, pictures.labels)
        with deterministic_algorithms(strict, lambda: _try_gradient(model, pictures)):
            torch.manual_seed(seed)
            run = _Run(_in_training(model), pictures, settings, seed, checkpoint or Checkpoint(), loss)
            # The caller's own loss may keep state in Python, which a graph would freeze.
            with nullcontext(run.gradients) if loss else replayed(run.gradients, model) as gradients:
                run.finish(gradients, watch or (lambda epoch: None))
    recompute_statistics(model.eval(), pictures)
    return run.history


def _try_gradient(model: nn.Module, pictures: Pictures) -> None:
    with evaluating(model), torch.enable_grad():
        moving = [parameter for parameter in model.parameters() if parameter.requires_grad]
        torch.autograd.grad(forward(model, pictures, slice(2)).sum(), moving, allow_unused=True)


def _in_training(model: nn.Module) -> nn.Module:
    if not any(parameter.requires_grad for parameter in model.parameters()):
        raise InputError("The model has no parameter to train. Call requires_grad_() on those that may move.")
    kept = [(layer, layer.training and not is_batch_norm(layer)) for layer in frozen_layers(model)]
    model.train()
    for layer, training in kept:
        layer.training = training
    return model


class _Gradients(NamedTuple):
    by_parameter: list[Tensor | None]
    totals: Tensor
    """The batch's summed loss, and its mistakes."""


class _Run:
    def __init__(
        self,
        model: nn.Module,
        pictures: Pictures,
        settings: TrainSettings,
        seed: int,
        checkpoint: Checkpoint,
        loss: BatchLoss | None = None,
    ) -> None:
        self.loss = loss or (lambda logits, labels, _: nn.functional.cross_entropy(logits, labels))
        self.model, self.pictures, self.settings, self.seed = model, pictures, settings, seed
        self.checkpoint, self.device = checkpoint, pictures.labels.device
        self.parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self.optimizer = make_optimizer(self.parameters, settings)
        self.bfloat16 = resolve_precision(settings.precision, self.device) == "bfloat16"
        self.history, self.step = History(), 0
        # Each batch's summed loss and mistakes stay on the device, so that no step waits for it.
        self.totals = torch.zeros(-(-len(pictures) // settings.batch_size), 2, device=self.device)

    def finish(self, gradients: Callable[[Tensor], _Gradients], watch: Callable[[int], Any]) -> None:
        def look() -> None:
            if (seen := watch(len(self.history.losses))) is not None:
                self.history.watched.append((len(self.history.losses), seen))

        if state := self.checkpoint.take_training():
            self.restore(*state)
        else:
            look()
        progress = Progress("epochs", self.settings.epochs)
        while (epoch := len(self.history.losses)) < self.settings.epochs:
            batches = self.batches(epoch)
            while self.step < len(batches):
                every = self.settings.check_every
                if every and (epoch * len(batches) + self.step) % every == 0 and self.solved(self.glance()):
                    self.close_epoch(batches[: self.step])
                    return
                for group in self.optimizer.param_groups:
                    group["lr"] = self.settings.rate(epoch * len(batches) + self.step, len(batches))
                self.learn(gradients(batches[self.step]))
                self.step += 1
                self.checkpoint.save_if_due(self.state)
            error = self.totals[:, 1].sum().item() / len(self.pictures)
            self.close_epoch(batches)
            look()
            progress.at(epoch + 1, f"(loss {self.history.losses[-1]:.3g})")
            if not self.settings.check_every and self.solved(error):
                return
            if self.settings.has_stalled(self.history.losses):
                return

    def close_epoch(self, batches: list[Tensor]) -> None:
        sizes, losses = [len(rows) for rows in batches], self.totals[: len(batches), 0].tolist()
        if not math.isfinite(sum(losses)):
            epoch = len(self.history.losses) + 1
            raise DivergedError(f"The loss is NaN or infinite in epoch {epoch}. Lower learning_rate.")
        if batches:
            self.history.losses.append(sum(losses) / sum(sizes))
        self.history.steps += zip(sizes, losses, strict=True)
        self.step = 0

    def batches(self, epoch: int) -> list[Tensor]:
        order = np.random.default_rng([self.seed, epoch]).permutation(len(self.pictures))
        # Batches of equal size: a last one of a few pictures would give BatchNorm a wild step.
        return list(torch.from_numpy(order).to(self.device).tensor_split(len(self.totals)))

    def gradients(self, rows: Tensor) -> _Gradients:
        labels = self.pictures.labels[rows]
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            logits = forward(self.model, self.pictures, rows)
            loss = self.loss(logits, labels, rows)
        if not loss.requires_grad:
            raise InputError("The model's outputs have no gradient. Take no_grad and detach out of forward.")
        self.optimizer.zero_grad()
        loss.backward()
        totals = torch.stack([loss.detach() * len(rows), (logits.argmax(1) != labels).sum()])
        return _Gradients([parameter.grad for parameter in self.parameters], totals)

    def learn(self, gradients: _Gradients) -> None:
        # Each size of batch has a graph of its own, which writes its gradients to a place of its own.
        for parameter, gradient in zip(self.parameters, gradients.by_parameter, strict=True):
            parameter.grad = gradient
        self.optimizer.step()
        self.totals[self.step] = gradients.totals

    def glance(self) -> float:
        """The error on a few pictures, which spares most checks a pass over all."""
        few = self.pictures[shuffled(self.pictures)[:_GLANCE]]
        recompute_statistics(self.model, few)
        return error_rate(self.model, few)

    def solved(self, rough_error: float) -> bool:
        threshold = self.settings.stop_below_error
        if threshold is None or rough_error > _LOOK_AT_TIMES_THRESHOLD * threshold:
            return False
        recompute_statistics(self.model, self.pictures)
        return self.settings.solves(error_rate(self.model, self.pictures))

    def state(self) -> State:
        tensors = {f"model/{name}": value for name, value in self.model.state_dict().items()}
        for index, parameter in enumerate(self.parameters):
            moments = self.optimizer.state.get(parameter, {})
            tensors |= {f"{index}/{name}": value for name, value in moments.items() if value is not None}
        tensors |= {"run/totals": self.totals, "run/cpu": torch.get_rng_state()}
        if self.device.type == "cuda":
            tensors["run/cuda"] = torch.cuda.get_rng_state(self.device)
        return tensors, {"step": self.step, **vars(self.history)}

    def restore(self, tensors: dict[str, Tensor], notes: dict[str, Any]) -> None:
        groups: dict[str, dict[str, Tensor]] = {}
        for path, value in tensors.items():
            group, _, name = path.partition("/")
            groups.setdefault(group, {})[name] = value
        self.model.load_state_dict(groups["model"])
        for index, parameter in enumerate(self.parameters):
            for name, value in groups.get(str(index), {}).items():
                # Fused optimisers walk memory in order, so a moment needs its parameter's layout.
                like = value.to(self.device) if name == "step" else torch.empty_like(parameter).copy_(value)
                self.optimizer.state[parameter][name] = like
        self.totals.copy_(groups["run"]["totals"])
        torch.set_rng_state(groups["run"]["cpu"])
        if self.device.type == "cuda" and "cuda" in groups["run"]:
            torch.cuda.set_rng_state(groups["run"]["cuda"], self.device)
        self.step = notes["step"]
        self.history = History(
            notes["losses"], *([*map(tuple, notes[name])] for name in ("watched", "steps"))
        )


def make_optimizer(parameters: list[nn.Parameter], settings: TrainSettings) -> torch.optim.Optimizer:
    rate, decay = settings.learning_rate, settings.weight_decay
    # torch has fused kernels for real numbers on these devices. None leaves the choice to it.
    has_kernel = all(p.device.type in ("cpu", "cuda") and p.is_floating_point() for p in parameters)
    fused = True if has_kernel else None
    if settings.optimizer == "sgd":
        return torch.optim.SGD(parameters, rate, settings.momentum, weight_decay=decay, fused=fused)
    adam = torch.optim.AdamW if settings.optimizer == "adamw" else torch.optim.Adam
    return adam(parameters, rate, weight_decay=decay, fused=fused)
