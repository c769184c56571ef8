"""How a model is trained."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from wcst.data.users_code import is_reference, with_arguments
from wcst.errors import InputError

Optimizer = Literal["adam", "adamw", "sgd"]
Precision = Literal["auto", "bfloat16", "float32"]
RateSchedule = Literal["constant", "linear", "cosine", "step"]
ENDLESS_SCHEDULES = ("constant", "step")
"""Those whose rate at a step is the same however many epochs are planned."""
Function = Callable[..., Any] | str | Mapping[str, Any]
"""The user's own function, its name as `module:function`, or either under `function` beside its arguments."""


@dataclass(frozen=True)
class TrainSettings:
    """The optimiser, its rate over time, and when to stop. The defaults are a preference run's."""

    epochs: int = 120
    batch_size: int = 500
    optimizer: Optimizer | Function = "adam"
    """The user's own `optimizer(parameters)` sets its own rate and decay, and its `step` gets a closure."""
    learning_rate: float = 1e-3
    momentum: float = 0.0
    weight_decay: float = 0.0
    precision: Precision = "auto"
    """`auto` is bfloat16 where the hardware has it. `float32` is strict, with deterministic algorithms."""
    stop_below_error: float | None = None
    """Stop once the error on the training data, in eval mode, is under this."""
    check_every: int | None = None
    """Check that error before the first step and after every so many, instead of after each epoch."""
    schedule: RateSchedule = "constant"
    """After the warm-up, `linear` and `cosine` lower the rate so that it would be 0 after the last epoch."""
    warmup_epochs: float = 0.0
    """The rate rises in a straight line over these first epochs."""
    step_epochs: int = 30
    step_factor: float = 0.1
    """With the `step` schedule, the rate is multiplied by `step_factor` after every `step_epochs`."""
    patience: int | None = None
    """Give up once so many epochs have not brought the loss 1% under its lowest before them."""
    augment: Function | None = None
    """`augment(batch)` changes the N×3×H×W tensor of each training step. Nothing is scored on its result.

    One of torchvision's transforms gets each image by itself, in [0, 1].
    """
    loss: Function | None = None
    """`loss(logits, labels)` replaces mean cross-entropy. It may ask for `images`, `cues` or `model`."""
    most_steps: int | None = None
    """Stop after so many steps, whatever the epochs."""

    def __post_init__(self) -> None:
        if self.schedule not in get_args(RateSchedule):
            raise InputError(f"schedule must be one of {get_args(RateSchedule)}, not {self.schedule!r}.")
        if self.has_own_optimizer and not _is_function(self.optimizer):
            raise InputError(
                f"optimizer must be one of {get_args(Optimizer)} or a function, not {self.optimizer!r}."
            )
        for name, given in (("augment", self.augment), ("loss", self.loss)):
            if given is not None and not _is_function(given):
                raise InputError(f"{name} must be a function or module:function, not {given!r}.")

    @property
    def has_own_optimizer(self) -> bool:
        return self.optimizer not in get_args(Optimizer)

    @property
    def runs_users_code(self) -> bool:
        return self.has_own_optimizer or self.augment is not None or self.loss is not None

    @property
    def can_go_on(self) -> bool:
        """Whether a run with more epochs would begin with just this one's steps."""
        return self.schedule in ENDLESS_SCHEDULES

    def rate(self, step: int, steps_an_epoch: int, full_rate: float | None = None) -> float:
        """The learning rate of a step, counted from 0. `full_rate` takes the place of `learning_rate`."""
        if full_rate is None:
            full_rate = self.learning_rate
        warmup = round(self.warmup_epochs * steps_an_epoch)
        if step < warmup:
            return full_rate * (step + 1) / warmup
        done = (step - warmup) / (self.epochs * steps_an_epoch - warmup)
        shares = {
            "constant": 1,
            "linear": 1 - done,
            "cosine": (1 + math.cos(math.pi * done)) / 2,
            "step": self.step_factor ** (step // (self.step_epochs * steps_an_epoch)),
        }
        return full_rate * shares[self.schedule]

    def has_stalled(self, losses: list[float]) -> bool:
        if not self.patience or len(losses) <= self.patience:
            return False
        return min(losses[-self.patience :]) > 0.99 * min(losses[: -self.patience])

    def solves(self, error: float) -> bool:
        return self.stop_below_error is not None and error < self.stop_below_error


def _is_function(given: object) -> bool:
    function, _ = with_arguments(given)
    return callable(function) or is_reference(function)
