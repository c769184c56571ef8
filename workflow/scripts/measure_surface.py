"""A shard of the loss surface around one solution."""

from typing import Any

from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.surface.measure import loss_surface
from wcst.experiments.surface.settings import Grid


def run(task: Task, surface: Grid, probes: dict[str, Any]) -> None:
    bench = Workbench(task)
    model, _, about_solution = bench.solution()
    found = loss_surface(
        model,
        bench.split.diagonal.thinned(surface.pictures),
        points=surface.points,
        span=surface.span,
        statistics=probes["statistics"],
        precision=bench.precision(),
        shard=bench.shard,
        **bench.job,
    )
    bench.write(found.assign(**about_solution))


if __name__ == "__main__":
    start(run)
