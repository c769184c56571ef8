"""How much work a job is, in pictures. Its time limit, its memory and `wcst estimate` follow from that."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Sizes:
    """What the config tells of a job before it runs. A part of a split has at most this many pictures."""

    diagonal: int
    full: int
    test: int
    solutions_full: int
    """The `full` part that solutions train on is larger."""
    preference_epochs: int
    preference_batch_size: int
    preference_can_go_on: bool
    """Whether a preference run's rate allows a repair to go on from the run's end."""
    repeat: int = 0

    @property
    def solutions_training(self) -> int:
        return self.diagonal + self.solutions_full

    @property
    def solutions_split(self) -> int:
        return self.solutions_training + self.test


@dataclass(frozen=True)
class Workload:
    trained: float = 0
    """The most pictures that it can train on, each counted once an epoch."""
    expected: float | None = None
    """How many it usually trains on, if that is fewer."""
    scored: float = 0
    """The pictures that it runs a model on without training."""
    batch_size: int = 0
    runs: int = 1
    """How many training runs the job has. `trained` and `expected` are totals over them."""
    most_steps: int | None = None
    """The study's limit on a run's steps. `trained` and `expected` ignore it; `within_steps` applies it."""
    repairs: Literal["afresh", "onward"] | None = None
    """How it gets to twice the epochs if it fails its control. The counts above leave that out."""
    side: int | None = None
    """The pixels a side at which its model works, unless that is the study's `image_size`."""
    has_second_derivatives: bool = False
    """It keeps far more activations, and on the host where the GPU is full."""
    held: int | None = None
    """The pictures in its memory, unless those are the three parts of an ordinary split."""

    def within_steps(self, pictures: float) -> float:
        """A count of training pictures, cut to what the runs get through before `most_steps` stops them."""
        return min(pictures, self.runs * self.most_steps * self.batch_size) if self.most_steps else pictures


def at_most(limit: int | None, pictures: int) -> int:
    """For the keys whose null takes all pictures."""
    return pictures if limit is None else min(limit, pictures)
