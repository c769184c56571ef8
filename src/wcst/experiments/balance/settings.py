"""The keys under `balance`. config.yaml has their defaults, and says what they mean."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from annotated_types import Ge


@dataclass(frozen=True)
class Settings:
    also_reads: ClassVar = ()

    pictures: Annotated[int, Ge(20)]
