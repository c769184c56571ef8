"""The one training loop: preference runs, solutions, basins, curves and complexity all use it."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from wcst.errors import DivergedError, InputError
from wcst.networks.loading.seeding import keeping_generators, seed_python_and_numpy
from wcst.networks.training.arithmetic import arithmetic, deterministic_algorithms, resolve_precision
from wcst.networks.training.augmenting import Augment
from wcst.networks.training.checkpoint import Checkpoint, State
from wcst.networks.training.compiling import Compiled, images_before_compiling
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
from wcst.networks.training.optimizers import (
    CannotBeSaved,
    make_optimizer,
    restore_state,
    saved_state,
    step_with_closure,
)
from wcst.networks.training.pictures import Data, Pictures, check_labels, on_device
from wcst.networks.training.settings import TrainSettings
from wcst.networks.training.users_functions import UsersLoss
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


class Repair(NamedTuple):
    """Going on after the last epoch, to each number of `epochs` in turn, for as long as that `is_needed`."""

    epochs: Sequence[int]
    is_needed: Callable[[History], bool]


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
    repair: Repair | None = None,
) -> History:
    """Train `model` in place, and leave it in eval mode with fresh statistics.

    `data` is a part of a split or a pair of tensors. `seed` sets the order of the batches.
    `watch(epochs_done)` is called before training and after each epoch.
    The loss is mean cross-entropy, unless the settings or `loss(logits, labels, rows)` give another.
    A part of the model whose parameters are all frozen keeps its BatchNorm statistics too.
    """
    settings = settings or TrainSettings()
    device = choose_device(device)
    if loss and settings.loss:
        raise InputError("There is a loss in the settings, and one as an argument. Leave one out.")
    if repair and repair.epochs and not settings.can_go_on:
        raise InputError(f"A {settings.schedule} rate ends at 0, so it cannot go on. Start a longer run.")
    strict = settings.precision == "float32"
    pictures = on_device(data, device)
    with (
        torch.random.fork_rng(devices=[device] if device.type == "cuda" else []),
        keeping_generators(),
        arithmetic(tf32=not strict, deterministic=strict),
        torch.inference_mode(False),
        torch.enable_grad(),
    ):
        torch.manual_seed(seed)
        with evaluating(model.to(device)):
            logits = forward(model, pictures, slice(2))
        if loss is None and settings.loss is None:
            check_labels(logits, pictures.labels)
        with deterministic_algorithms(strict, lambda: _try_gradient(model, pictures)):
            torch.manual_seed(seed)
            run = _Run(_in_training(model), pictures, settings, seed, checkpoint or Checkpoint(), loss)
            # The user's own functions may draw random numbers or count in Python, which a graph would freeze.
            is_plain = loss is None and not settings.runs_users_code
            with replayed(run.gradients, model) if is_plain else nullcontext(run.gradients) as gradients:
                run.finish(gradients, watch, repair)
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


def _lay_out_weights_plainly(model: nn.Module) -> torch.memory_format | None:
    """Many optimisers, torch's L-BFGS among them, flatten a weight with `view`, which needs the plain layout.

    Returns the layout that the batches must then have for the convolutions to be as fast as they were.
    """
    if all(parameter.is_contiguous() for parameter in model.parameters()):
        return None
    for parameter in model.parameters():
        parameter.data = parameter.data.contiguous()
    return torch.channels_last


class _Gradients(NamedTuple):
    by_parameter: list[Tensor | None]
    loss: Tensor
    totals: Tensor
    """The batch's summed loss, and its mistakes."""


_Step = Callable[[Tensor], _Gradients]
"""From a batch's rows to its gradients."""


class _Run:
    """A training that is under way. `history` has the epochs that are done, and `step` counts within one."""

    def __init__(
        self,
        model: nn.Module,
        pictures: Pictures,
        settings: TrainSettings,
        seed: int,
        checkpoint: Checkpoint,
        batch_loss: BatchLoss | None = None,
    ) -> None:
        self.model = model
        self.pictures = pictures
        self.settings = settings
        self.seed = seed
        self.checkpoint = checkpoint
        self.device = pictures.labels.device
        self.bfloat16 = resolve_precision(settings.precision, self.device) == "bfloat16"

        self.batch_loss = batch_loss
        self.loss = None if settings.loss is None else UsersLoss(settings.loss, pictures)
        self.augment = None if settings.augment is None else Augment(settings.augment, pictures)
        self.users_functions = [
            each for each in (self.loss, self.augment.given if self.augment else None) if each
        ]
        self.their_memory: list[dict[str, bytes]] | None = None
        self.batch_layout = _lay_out_weights_plainly(model) if settings.has_own_optimizer else None
        self.parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self.optimizer = make_optimizer(self.parameters, settings)
        self.full_rates = [group.get("lr") for group in self.optimizer.param_groups]

        self.history = History()
        self.step = 0
        self.steps_an_epoch = math.ceil(len(pictures) / settings.batch_size)
        # Each batch's summed loss and mistakes stay on the device, so that no step waits for it.
        self.totals = torch.zeros(self.steps_an_epoch, 2, device=self.device)
        self.prepared: Pictures | None = None
        self.compiled = Compiled(model)
        self.plain_steps = images_before_compiling(model, pictures) * self.steps_an_epoch / len(pictures)

    @property
    def epoch(self) -> int:
        return len(self.history.losses)

    @property
    def steps_done(self) -> int:
        return self.epoch * self.steps_an_epoch + self.step

    def finish(self, gradients: _Step, watch: Callable[[int], Any] | None, repair: Repair | None) -> None:
        if state := self.checkpoint.take_training():
            self.restore(*state)
        else:
            self.look(watch)
        self.train_until(self.settings.epochs, gradients, watch)
        if repair:
            for end, later_end in pairwise([self.settings.epochs, *repair.epochs]):
                was_resumed_beyond = self.steps_done > end * self.steps_an_epoch
                if not was_resumed_beyond and (self.epoch < end or not repair.is_needed(self.history)):
                    break
                self.train_until(later_end, gradients, watch)

    def train_until(self, epochs: int, gradients: _Step, watch: Callable[[int], Any] | None) -> None:
        """Or until the settings say to stop."""
        progress = Progress("epochs", epochs)
        while self.epoch < epochs:
            batches = self.batches(self.epoch)
            while self.step < len(batches):
                if self.stops_before_this_step():
                    self.close_epoch(batches[: self.step])
                    return
                self.take_step(batches[self.step], gradients)
                self.step += 1
                self.checkpoint.save_if_due(self.state)
                if self.their_memory is None and self.checkpoint.saves:  # Now that their caches are full.
                    self.their_memory = [function.memory() for function in self.users_functions]
            error = self.totals[:, 1].sum().item() / len(self.pictures)
            self.close_epoch(batches)
            self.look(watch)
            progress.at(self.epoch, f"(loss {self.history.losses[-1]:.3g})")
            if not self.settings.check_every and self.solved(error):
                return
            if self.settings.has_stalled(self.history.losses):
                return

    def stops_before_this_step(self) -> bool:
        most_steps, check_every = self.settings.most_steps, self.settings.check_every
        if most_steps and self.steps_done >= most_steps:
            return True
        return bool(check_every and self.steps_done % check_every == 0 and self.solved(self.glance()))

    def batches(self, epoch: int) -> list[Tensor]:
        order = np.random.default_rng([self.seed, epoch]).permutation(len(self.pictures))
        # Batches of equal size: a last one of a few pictures would give BatchNorm a wild step.
        return list(torch.from_numpy(order).to(self.device).tensor_split(self.steps_an_epoch))

    def take_step(self, rows: Tensor, gradients: _Step) -> None:
        # Anew for each step, so that a resumed run draws what the whole one would.
        seed_python_and_numpy(self.seed, self.steps_done)
        if self.settings.runs_users_code:
            self.prepare(rows)
        self.set_rates()
        found = gradients(rows)
        # Each size of batch has a graph of its own, which writes its gradients to a place of its own.
        for parameter, gradient in zip(self.parameters, found.by_parameter, strict=True):
            parameter.grad = gradient
        if self.settings.has_own_optimizer:
            given = self.settings.optimizer
            step_with_closure(
                self.optimizer, self.parameters, found.loss, lambda: gradients(rows).loss, given
            )
        else:
            self.optimizer.step()
        self.totals[self.step] = found.totals

    def prepare(self, rows: Tensor) -> None:
        """Make the step's batch once, since an optimiser's closure must meet the same pictures each time."""
        batch = self.pictures.batch(rows)
        if self.augment:
            batch = self.augment(batch)
        if self.batch_layout and batch.ndim == 4:
            batch = batch.contiguous(memory_format=self.batch_layout)
        self.prepared = replace(self.pictures[rows], inputs=batch, tints=None)

    def set_rates(self) -> None:
        if self.settings.schedule == "constant" and not self.settings.warmup_epochs:
            return  # The user's optimiser may be changing its rate by itself.
        for group, full_rate in zip(self.optimizer.param_groups, self.full_rates, strict=True):
            group["lr"] = self.settings.rate(self.steps_done, self.steps_an_epoch, full_rate)

    def gradients(self, rows: Tensor) -> _Gradients:
        labels = self.pictures.labels[rows]
        logits = self.logits(rows) if self.loss is None or self.loss.wants_logits else None
        if logits is None or self.loss:
            assert self.loss and self.prepared
            loss = self.loss.of(logits, self.prepared, self.model)
        elif self.batch_loss:
            loss = self.batch_loss(logits, labels, rows)
        else:
            loss = nn.functional.cross_entropy(logits, labels)
        if not loss.requires_grad:
            raise InputError("The model's outputs have no gradient. Take no_grad and detach out of forward.")
        for parameter in self.parameters:
            parameter.grad = None
        loss.backward()
        mistakes = loss.new_zeros(()) if logits is None else (logits.argmax(1) != labels).sum()
        totals = torch.stack([loss.detach() * len(rows), mistakes])
        return _Gradients([parameter.grad for parameter in self.parameters], loss.detach(), totals)

    def logits(self, rows: Tensor) -> Tensor:
        model = self.model if self.steps_done < self.plain_steps else self.compiled
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            if self.prepared is None:
                logits = forward(model, self.pictures, rows)
            else:
                logits = forward(model, self.prepared, slice(None))
        # Under autocast, CUDA would take the softmax of cross-entropy in bfloat16.
        return logits.to(torch.promote_types(logits.dtype, torch.float32))

    def close_epoch(self, batches: list[Tensor]) -> None:
        sizes = [len(rows) for rows in batches]
        losses = self.totals[: len(batches), 0].tolist()
        if not math.isfinite(sum(losses)):
            rate = "your optimiser's rate" if self.settings.has_own_optimizer else "learning_rate"
            raise DivergedError(f"The loss is NaN or infinite in epoch {self.epoch + 1}. Lower {rate}.")
        if batches:
            self.history.losses.append(sum(losses) / sum(sizes))
        self.history.steps += zip(sizes, losses, strict=True)
        self.step = 0

    def look(self, watch: Callable[[int], Any] | None) -> None:
        seen = watch(self.epoch) if watch else None
        if seen is not None:
            self.history.watched.append((self.epoch, seen))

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

    def state(self) -> State | None:
        """All that a later process needs to go on from here to the same bytes, if that can be saved."""
        if self.users_functions and self.their_memory is None and self.steps_done == 1:
            return None  # Only the second step shows whether they keep a state, and one step is no loss.
        for function, memory in zip(self.users_functions, self.their_memory or [], strict=False):
            if function.memory() != memory:
                logging.getLogger("wcst").warning(
                    f"{function} keeps a state of its own, so a stopped run will start afresh"
                )
                return None
        try:
            theirs = [each.function.state_dict() for each in self.users_functions if each.has_state_dict]
            notes, held_tensors = saved_state([self.optimizer, *theirs], self.parameters)
        except CannotBeSaved as held:
            logging.getLogger("wcst").warning(
                f"an optimiser or loss holds a {held}, which cannot be saved, so a stopped run starts afresh"
            )
            return None
        run = {"totals": self.totals, "cpu": torch.get_rng_state()}
        if self.device.type == "cuda":
            run["cuda"] = torch.cuda.get_rng_state(self.device)
        groups = {"model": self.model.state_dict(), "optimizer": held_tensors, "run": run}
        tensors = {f"{group}/{name}": value for group, held in groups.items() for name, value in held.items()}
        return tensors, {"step": self.step, "optimizer": notes, **vars(self.history)}

    def restore(self, tensors: dict[str, Tensor], notes: dict[str, Any]) -> None:
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for path, value in tensors.items():
            group, _, name = path.partition("/")
            groups[group][name] = value
        self.model.load_state_dict(groups["model"])
        _, *theirs = restore_state([self.optimizer], self.parameters, notes["optimizer"], groups["optimizer"])
        for each, state in zip(
            (each for each in self.users_functions if each.has_state_dict), theirs, strict=True
        ):
            each.function.load_state_dict(state)
        self.totals.copy_(groups["run"]["totals"])
        torch.set_rng_state(groups["run"]["cpu"])
        if self.device.type == "cuda" and "cuda" in groups["run"]:
            torch.cuda.set_rng_state(groups["run"]["cuda"], self.device)
        self.step = notes["step"]
        # JSON has turned the pairs into lists.
        watched = [(epoch, seen) for epoch, seen in notes["watched"]]
        steps = [(size, loss) for size, loss in notes["steps"]]
        self.history = History(notes["losses"], watched, steps)
