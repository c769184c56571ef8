"""What an audit is told: where its lines are drawn, which model it examines, and how hard it tries."""

from dataclasses import dataclass, field
from typing import Literal

STATUSES = ("shortcut", "suspect", "undecided", "clear")
"""What sums an audit up, the worst first."""
MOST_CLASSES_SCORED = 200
"""A model's scores are kept for up to so many classes, since they take pictures × classes numbers."""
DONOR_EDITS = ("window", "frame", "colour")
"""These take a part from another picture, the donor."""
DEGRADATIONS = ("blur", "compression", "noise")
EDITS = (*DONOR_EDITS, *DEGRADATIONS)
FLIPS_THAT_COUNT = 0.3
"""An edit counts if it surely flips more than this share of the answers."""
PASSES_FOR_TWO_CLASSES, MOST_PASSES = 5_000, 20_000
"""How many edited pictures a model is run on, at most."""
REMEDIES = ("last_layer", "balanced", "group_dro", "edited")
MENDED = "mended.safetensors"
REMEDY_TITLES = {
    "none": "none",
    "last_layer": "refitting the last layer",
    "balanced": "balanced fine-tuning",
    "group_dro": "group DRO",
    "edited": "fine-tuning on edited pictures",
}


@dataclass(frozen=True)
class Thresholds:
    shortcut: float = 0.05
    """A cue is a shortcut if its pull is surely above this."""
    clear: float = 0.10
    """Else it is clear if its pull is surely under this."""
    gap: float = 0.15
    """A group or slice fails if it is surely this far under both the model's accuracy and its class's."""
    levels: int = 3
    """A continuous cue is cut into this many."""
    shift: float = 0.3
    """A cue is a shortcut too if it surely shifts the scores by more than this."""
    shift_clear: float = 0.4
    """To be clear, its shift must be surely under this."""


@dataclass(frozen=True)
class Layout:
    """What the user's table calls things. What is not given is looked for."""

    label: str | None = None
    """The column of classes, or several columns of yes-or-no findings with commas between."""
    cues: list[str] | None = None
    split: str | None = None
    group: str | None = None
    image_column: str | None = None
    kinds: dict[str, str] = field(default_factory=dict)
    sheet: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class SliceSettings:
    components: int = 16
    folds: int = 5
    seed: int = 0


@dataclass(frozen=True)
class RemedySettings:
    pictures: int = 4000
    """The most that each fine-tuning is shown, repeats included."""
    edited_pictures: int = 12_000
    """The same for the remedy `edited`, whose model may first have to learn the real task."""
    batch_size: int = 32
    learning_rate: float = 3e-4
    dro_step: float = 0.05
    seed: int = 0
    precision: Literal["auto", "bfloat16", "float32"] = "auto"
    threshold: float | None = None
    """With two classes, the probability from which the second is predicted."""
