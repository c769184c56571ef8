"""What an audit is told. Each key of the config's `audit` has its type, its limits and its default here."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, get_args

from annotated_types import Interval, Len

from wcst.errors import InputError, KeyProblem, suggestion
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
"""How many edited images a model is run on, at most. The search for spots may take MOST_PASSES more."""
MANY_CLASSES = 10
"""From so many on, an edit without a donor is also judged over all classes together."""
PARTS = 24
PARTS_NETWORK = "facebook/dinov2-small"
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
    unwanted: list[Annotated[int, Interval(ge=1, le=PARTS)]] = field(default_factory=list)
    """The numbers of the parts that should not matter."""


@dataclass(frozen=True)
class Section(Settings):
    """The config's `audit`, which also says where the model and the images are."""

    model: Network | None = None
    embedding: Network | None = None
    classes: list[str] | None = None
    table: str | None = None
    images: str | None = None
    columns: Layout = Layout()
    subject: list[float] | str | None = None
    """Where the true evidence lies: a box, or a folder of masks."""
    parts: bool = False

    @property
    def parts_network(self) -> Network | None:
        return for_parts(self.embedding) if self.parts or self.unwanted else None

    def __post_init__(self) -> None:
        if isinstance(self.subject, list):
            try:
                check_box(self.subject)
            except InputError as error:
                raise KeyProblem("subject", str(error)) from None
        if self.model and not self.images:
            raise KeyProblem("images", "a model is audited on images. Name their folder.")


def for_parts(embedding: Network | None) -> Network:
    """The image is stretched and not cropped, so that the network's patches lie where the image has them."""
    network = embedding or Network(PARTS_NETWORK)
    side = 168 if "dinov2" in network.name and "timm" not in network.name else 224
    return network if network.size or network.transform else replace(network, size=[side, side])


def check_box(edges: Sequence[float]) -> None:
    if len(edges) != 4 or not (0 <= edges[0] < edges[2] <= 1 and 0 <= edges[1] < edges[3] <= 1):
        raise InputError(
            f"The subject's box is {','.join(f'{edge:g}' for edge in edges)}. Give its left, top, right and "
            "bottom as shares of the image from 0 to 1, such as 0.2,0.2,0.8,0.8."
        )
    if (edges[2] - edges[0]) * (edges[3] - edges[1]) > 0.98:
        raise InputError(
            "The subject's box is the whole image, so nothing could be edited. Give a smaller one."
        )


def known_remedies(names: Sequence[Any]) -> list[Any]:
    for name in names:
        if name not in REMEDIES:
            raise InputError(f"There is no mitigation {name!r}. {suggestion(str(name), REMEDIES)}")
    return list(names)


def known_parts(given: Any) -> list[int]:
    numbers = [str(each) for each in ([given] if isinstance(given, int | str) else given)]
    for number in numbers:
        if not (number.isdecimal() and 1 <= int(number) <= PARTS):
            raise InputError(
                f"There is no part {number!r}. Give numbers from 1 to {PARTS}, from the table of parts."
            )
    return sorted({int(number) for number in numbers})
