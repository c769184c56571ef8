"""The one training loop: preference runs, solutions, basins, curves and complexity all use it."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from wcst.errors import DivergedError
from wcst.progress import Progress
from wcst.training.checkpoint import Checkpoint, State
from wcst.training.device import (
    Device,
    arithmetic,
    choose_device,
    deterministic_algorithms,
    resolve_precision,
)
from wcst.training.inference import error_rate, recompute_statistics
from wcst.training.pictures import Data, Pictures, on_device
from wcst.training.settings import TrainSettings

# The error seen while training overstates the one in eval mode, so look well before it gets there.
_LOOK_AT_TIMES_THRESHOLD = 4


@dataclass
class History:
    """The mean training loss of each epoch, and what `watch` returned, by epoch."""

    losses: list[float] = field(default_factory=list)
    watched: list[tuple[int, Any]] = field(default_factory=list)


def train(
    model: nn.Module,
    data: Data,
    settings: TrainSettings | None = None,
    *,
    seed: int = 0,
    device: Device = None,
    watch: Callable[[int], Any] | None = None,
    checkpoint: Checkpoint | None = None,
) -> History:
    """Train `model` in place on mean cross-entropy, and leave it in eval mode with fresh statistics.

    `data` is a part of a split or a pair of tensors. `seed` sets the order of the batches.
    `watch(epochs_done)` is called before training and after each epoch.
    """
    settings, device = settings or TrainSettings(), choose_device(device)
    strict = settings.precision == "float32"
    pictures = on_device(data, device)
    with (
        torch.random.fork_rng(devices=[device] if device.type == "cuda" else []),
        arithmetic(tf32=not strict, deterministic=strict),
        deterministic_algorithms(strict),
    ):
        torch.manual_seed(seed)
        run = _Run(model.to(device).train(), pictures, settings, seed, checkpoint or Checkpoint())
        run.finish(watch or (lambda epoch: None))
    recompute_statistics(model.eval(), pictures)
    return run.history


class _Run:
    def __init__(
        self, model: nn.Module, pictures: Pictures, settings: TrainSettings, seed: int, checkpoint: Checkpoint
    ) -> None:
        self.model, self.pictures, self.settings, self.seed = model, pictures, settings, seed
        self.checkpoint, self.device = checkpoint, pictures.labels.device
        self.parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self.optimizer = make_optimizer(self.parameters, settings)
        self.bfloat16 = resolve_precision(settings.precision, self.device) == "bfloat16"
        self.history, self.step = History(), 0
        # The epoch's summed loss and mistakes stay on the device, so that no step waits for it.
        self.totals = torch.zeros(2, device=self.device)

    def finish(self, watch: Callable[[int], Any]) -> None:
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
                self.learn(batches[self.step])
                self.step += 1
                self.checkpoint.save_if_due(self.state)
            loss, error = (self.totals / len(self.pictures)).tolist()
            if not math.isfinite(loss):
                raise DivergedError(f"The loss is NaN or infinite in epoch {epoch + 1}. Lower learning_rate.")
            self.history.losses.append(loss)
            self.step = 0
            self.totals.zero_()
            look()
            progress.at(epoch + 1, f"(loss {loss:.3g})")
            if self.solved(error):
                return

    def batches(self, epoch: int) -> list[Tensor]:
        order = np.random.default_rng([self.seed, epoch]).permutation(len(self.pictures))
        # Batches of equal size: a last one of a few pictures would give BatchNorm a wild step.
        count = -(-len(order) // self.settings.batch_size)
        return list(torch.from_numpy(order).to(self.device).tensor_split(count))

    def learn(self, rows: Tensor) -> None:
        labels = self.pictures.labels[rows]
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            logits = self.model(self.pictures.batch(rows))
            loss = nn.functional.cross_entropy(logits, labels)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        self.totals += torch.stack([loss.detach() * len(rows), (logits.argmax(1) != labels).sum()])

    def solved(self, error_while_training: float) -> bool:
        threshold = self.settings.stop_below_error
        if threshold is None or error_while_training > _LOOK_AT_TIMES_THRESHOLD * threshold:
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
        self.history = History(notes["losses"], [tuple(pair) for pair in notes["watched"]])


def make_optimizer(parameters: list[nn.Parameter], settings: TrainSettings) -> torch.optim.Optimizer:
    def make(tensors: list[nn.Parameter], fused: bool | None) -> torch.optim.Optimizer:
        rate, decay = settings.learning_rate, settings.weight_decay
        if settings.optimizer == "sgd":
            return torch.optim.SGD(tensors, rate, settings.momentum, weight_decay=decay, fused=fused)
        return torch.optim.Adam(tensors, rate, weight_decay=decay, fused=fused)

    # A fused kernel that is missing fails only at the first step, so take one on a spare tensor.
    spare = nn.Parameter(parameters[0].new_zeros(1))
    spare.grad = torch.zeros_like(spare)
    try:
        make([spare], fused=True).step()
    except RuntimeError as error:
        logging.getLogger("wcst").warning(f"no fused optimiser here ({error}); using the plain one")
        return make(parameters, fused=None)
    return make(parameters, fused=True)
