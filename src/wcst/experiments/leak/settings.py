"""The keys under `leak`. config.yaml has their defaults, and says what they mean."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from annotated_types import Interval


@dataclass(frozen=True)
class Settings:
    also_reads: ClassVar = ("further", "preference")

    share: Annotated[float, Interval(gt=0, le=1)] | None
