"""This experiment has no keys of its own."""

from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class Settings:
    also_reads: ClassVar = ("further", "preference")
