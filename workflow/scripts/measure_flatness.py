"""The flat radius of one solution."""

from dataclasses import asdict, dataclass
from typing import Any

from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.surface.measure_flatness import flat_radius


@dataclass(frozen=True)
class Search:
    flat_within: float
    directions: int
    pictures: int | None


def run(task: Task, surface: Search, probes: dict[str, Any]) -> None:
    bench = Workbench(task)
    model, _, standing = bench.solution()
    data, options = bench.split.diagonal.thinned(surface.pictures), probes | bench.job
    found = flat_radius(model, data, rise=surface.flat_within, directions=surface.directions, **options)
    bench.write([asdict(found) | standing])


if __name__ == "__main__":
    start(run)
