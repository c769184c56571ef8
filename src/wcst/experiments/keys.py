"""The types and limits that a config key can have. `wcst.config` checks a study against them."""

from typing import Annotated, TypeVar

from annotated_types import Ge, Gt, Interval, Len

Item = TypeVar("Item")

# The upper limits lie far beyond any use, and stop a slip of the finger before its jobs are planned.
Count = Annotated[int, Interval(ge=1, le=10**8)]
Several = Annotated[int, Interval(ge=2, le=10**6)]
Few = Annotated[int, Interval(ge=1, le=1000)]
Points = Annotated[int, Interval(ge=2, le=10**4)]
Epochs = Annotated[int, Interval(ge=1, le=1_000_000)]
Width = Annotated[int, Interval(ge=1, le=2**16)]
Seed = Annotated[int, Interval(ge=0, lt=2**32)]
Positive = Annotated[float, Gt(0)]
NotNegative = Annotated[float, Ge(0)]
Share = Annotated[float, Interval(ge=0, le=1)]

IN_ORDER = "Its values may be given in any order, but only once each. They are sorted."
Ascending = Annotated[list[Item], Len(1, 10**4), IN_ORDER]
