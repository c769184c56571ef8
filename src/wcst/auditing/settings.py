"""What an audit is told. Each key of the config's `audit` has its type, its limits and its default here."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, get_args

from annotated_types import Interval, Len

from wcst.errors import KeyProblem
from wcst.experiments.keys import Count, Positive, Seed, Several, Share
from wcst.networks.loading.spec import ModelSpec

STATUSES = ("shortcut", "suspect", "undecided", "clear")
"""What sums an audit up, the worst first."""
FOUND_SOMETHING = STATUSES[:2]
MOST_CLASSES_SCORED = 200
"""A model's scores are kept for up to so many classes, since they take pictures × classes numbers."""
FLIPS_THAT_COUNT = 0.3
"""An edit counts if it surely flips more than this share of the answers."""
PASSES_FOR_TWO_CLASSES, MOST_PASSES = 5_000, 20_000
"""How many edited pictures a model is run on, at most."""
Remedy = Literal["last_layer", "balanced", "group_dro", "edited"]
REMEDIES = get_args(Remedy)
MENDED = "mended.safetensors"


@dataclass(frozen=True)
class Thresholds:
    shortcut: Share = 0.05
    """A cue is a shortcut if its pull is surely above this."""
    clear: Share = 0.10
    """Else it is clear if its pull is surely under this."""
    gap: Share = 0.15
    """A group or slice fails if it is surely this far under both the model's accuracy and its class's."""
    levels: Several = 3
    """A continuous cue is cut into this many."""
    shift: Share = 0.3
    """A cue is a shortcut too if it surely shifts the scores by more than this."""
    shift_clear: Share = 0.4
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
    kinds: dict[str, Literal["discrete", "continuous"]] = field(default_factory=dict)
    sheet: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class Network(ModelSpec):
    size: Annotated[list[Count], Len(2, 2)] | None = None
    mean: Annotated[list[float], Len(3, 3)] | None = None
    std: Annotated[list[Positive], Len(3, 3)] | None = None
    files: list[str] = field(default_factory=list)
    """Those that it reads in a way that wcst cannot see."""

    def __post_init__(self) -> None:
        if self.transform and (self.size or self.mean or self.std):
            raise KeyProblem(
                "transform", "it does the resizing and normalising. Drop it, or size, mean and std."
            )
        if (self.mean is None) != (self.std is None):
            raise KeyProblem("std" if self.mean else "mean", "give mean and std together.")


@dataclass(frozen=True)
class SliceSettings:
    components: Count = 16
    folds: Several = 5
    seed: Seed = 0


@dataclass(frozen=True)
class RemedySettings:
    pictures: Count = 4000
    """The most that each fine-tuning is shown, repeats included."""
    edited_pictures: Count = 12_000
    """The same for the remedy `edited`, whose model may first have to learn the real task."""
    batch_size: Count = 32
    learning_rate: Positive = 3e-4
    dro_step: Positive = 0.05
    seed: Seed = 0


@dataclass(frozen=True)
class Settings:
    """How a model is examined and mended, wherever its images come from."""

    threshold: Annotated[float, Interval(gt=0, lt=1)] | None = None
    """With two classes or with findings, the probability from which it says yes."""
    thresholds: Thresholds = Thresholds()
    slices: SliceSettings = SliceSettings()
    edits: list[str] | None = None
    """Built-in names, and `module:function`. None is all the built-in ones."""
    tried: list[Remedy] = field(default_factory=lambda: list(REMEDIES))
    remedies: RemedySettings = RemedySettings()


@dataclass(frozen=True)
class Section(Settings):
    """The config's `audit`, which also says where the model and the images are."""

    model: Network | None = None
    embedding: Network | None = None
    classes: list[str] | None = None
    table: str | None = None
    images: str | None = None
    columns: Layout = Layout()

    def __post_init__(self) -> None:
        if self.model and not self.images:
            raise KeyProblem("images", "a model is audited on pictures. Name their folder.")
