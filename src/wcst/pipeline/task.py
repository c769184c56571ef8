"""All that a rule's script is told. It knows no results folder and no Snakemake."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Task:
    key: str
    settings: dict[str, Any]
    inputs: dict[str, list[Path]]
    outputs: dict[str, Path]
    sources: dict[str, Path]
    device: str = "cpu"
    threads: int = 1
    state: Path | None = None
    state_key: str = ""
    checkpoint_seconds: float = 120.0
    resumable: bool = False
    """Set by a script that will save its state and exit when `stopping` turns true."""
    stopping: bool = False
    used: dict[str, Any] = field(default_factory=dict)
    """The device and precision that the script took, for its records."""

    def input(self, role: str) -> Path:
        (path,) = self.inputs[role]
        return path
