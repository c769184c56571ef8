"""The plan as it stood when a run began. Jobs read it, so an edit during the run cannot mix into them."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from wcst.files import read_json, write_json
from wcst.plan.job import Job

WORK = ".work"


@dataclass
class Orders:
    jobs: dict[str, dict[str, Any]]
    downloads: dict[str, dict[str, str]]
    """By the path to fetch to: `url`, `sha256`, `terms` and the `way_out` of a failure."""
    device: str
    checkpoint_seconds: float
    packed: bool

    @classmethod
    def read(cls, root: Path) -> "Orders":
        return cls(**read_json(root / WORK / "orders.json"))

    def write(self, root: Path) -> None:
        write_json(root / WORK / "orders.json", asdict(self))

    @cached_property
    def planned(self) -> dict[str, Job]:
        return {name: Job(**fields) for name, fields in self.jobs.items()}
