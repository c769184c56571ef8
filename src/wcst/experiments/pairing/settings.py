"""This experiment is a view of the preference test, and has no keys of its own."""

from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class Settings:
    also_reads: ClassVar = ("preference",)
