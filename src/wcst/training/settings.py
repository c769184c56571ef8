"""How a model is trained."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class TrainSettings:
    epochs: int = 120
    batch_size: int = 500
    optimizer: Literal["adam", "sgd"] = "adam"
    learning_rate: float = 1e-3
    momentum: float = 0.0
    weight_decay: float = 0.0
    precision: Literal["auto", "bfloat16", "float32"] = "auto"
    """`auto` is bfloat16 where the hardware has it. `float32` is strict, with deterministic algorithms."""
    stop_below_error: float | None = None
    """Stop once the error on the training data, in eval mode, is under this."""
    check_every: int | None = None
    """Check that error before the first step and after every so many, instead of after each epoch."""
    decay: bool = False
    """Lower the rate step by step, in a straight line, so that it would be 0 after the last epoch."""

    def solves(self, error: float) -> bool:
        return self.stop_below_error is not None and error < self.stop_below_error


SOLVING = TrainSettings(epochs=500, batch_size=256, stop_below_error=0.01)
