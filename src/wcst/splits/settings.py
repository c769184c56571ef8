"""How a split is made."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CueRule:
    """How a cue's values become classes. Their order decides which classes meet on the diagonal."""

    ordered: bool | None = None
    """Cut into intervals, rather than keep categories. By default, numbers with over 20 values are."""
    values: list[str | int | float | bool] | None = None
    """The categories to keep. By default, the most frequent."""
    edges: list[float] | None = None
    """Where each interval after the first begins. By default, at equal counts."""


@dataclass(frozen=True)
class SplitSettings:
    seed: int = 0
    train_share: float = 0.7
    diagonal_size: int = 3500
    full_size: int = 3500
    test_per_cell: int | None = None
    """None takes all that the test pool has."""
    min_per_cell: int = 5
