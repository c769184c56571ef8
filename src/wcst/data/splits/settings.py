"""How a split is made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from wcst.data.painting.cues import FULL_STRENGTH
from wcst.data.painting.painters import Painter
from wcst.errors import InputError, suggestion

_ROUNDED_CHANCE = 0.005  # So that 0.33 counts as one in three.


@dataclass(frozen=True)
class CueRule:
    """How a cue's values become classes. Their order decides which classes meet on the diagonal."""

    ordered: bool | None = None
    """Cut into intervals, rather than keep categories. By default, numbers with over 20 values are."""
    values: list[str | int | float | bool] | None = None
    """The categories to keep. By default, the most frequent."""
    edges: list[float] | None = None
    """Where each interval after the first begins. By default, at equal counts."""
    paint: str | Painter | None = None
    """Makes a new cue, which this painter draws on the pictures: a built-in one's name, or a function."""
    strength: float = FULL_STRENGTH
    """Of the paint, from 0 to 1."""


@dataclass(frozen=True)
class SplitSettings:
    """The pools and the parts' sizes. A size is an upper bound: the cells of a part are kept equal."""

    seed: int = 0
    train_share: float = 0.7
    diagonal_size: int = 3500
    full_size: int = 3500
    test_per_cell: int | None = None
    """None takes all that the test pool has."""
    min_per_cell: int = 5
    predictivity: Mapping[str, float] = field(default_factory=dict, hash=False)
    """By cue, the share of `diagonal` on which it gives the label. It is 1 for a cue that is not named."""


def predictivities(given: Mapping[str, float], cues: Sequence[str], classes: int | None) -> list[float]:
    """Each cue's, checked. `classes` is None while their number is not known.

    With none under chance and one above it, the best answer where the cues agree is their class. So the
    accuracy on the diagonal test cells still tells whether a model has learned its task.
    """
    chance = 1 / classes if classes else 0
    for cue, share in given.items():
        if cue not in cues:
            raise InputError(f"The cue set has no cue {cue!r} for a predictivity. {suggestion(cue, cues)}")
        if not chance - _ROUNDED_CHANCE <= share <= 1:
            raise InputError(
                f"The predictivity of {cue} is {share:g}. Give one from chance ({chance:.2g}) to 1."
            )
    shares = [given.get(cue, 1.0) for cue in cues]
    if max(shares) <= chance + _ROUNDED_CHANCE:
        raise InputError("Every cue's predictivity is at chance, so there is nothing to learn. Raise one.")
    return shares
