"""The flat radius of one solution."""

from dataclasses import asdict
from typing import Any

from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.surface.measure_flatness import flat_radius
from wcst.experiments.surface.settings import Search


def run(task: Task, surface: Search, probes: dict[str, Any]) -> None:
    bench = Workbench(task)
    model, _, about_solution = bench.solution()
    found = flat_radius(
        model,
        bench.split.diagonal.thinned(surface.pictures),
        rise=surface.flat_within,
        directions=surface.directions,
        statistics=probes["statistics"],
        **bench.job,
    )
    bench.write([asdict(found) | about_solution])


if __name__ == "__main__":
    start(run)
