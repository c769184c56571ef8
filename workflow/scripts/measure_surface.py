"""A shard of the loss surface around one solution."""

from dataclasses import dataclass
from typing import Any

from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.surface.measure import loss_surface


@dataclass(frozen=True)
class Surface:
    points: int
    span: float
    pictures: int | None


def run(task: Task, surface: Surface, probes: dict[str, Any]) -> None:
    bench = Workbench(task)
    model, _, standing = bench.solution()
    data = bench.split.diagonal.thinned(surface.pictures)
    grid: dict[str, Any] = {"points": surface.points, "span": surface.span, "shard": bench.shard}
    found = loss_surface(model, data, **grid, **probes, precision=bench.precision(), **bench.job)
    bench.write(found.assign(**standing))


if __name__ == "__main__":
    start(run)
