"""Accuracies and losses along a curve."""

from dataclasses import dataclass
from typing import Any

from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.path.measure import walk_curve
from wcst.experiments.path.measure_curve import Curve
from wcst.networks.training.weights import read_weights


@dataclass(frozen=True)
class Walk:
    points: int
    pictures: int | None


def run(task: Task, path: Walk, for_statistics: int | None) -> None:
    bench = Workbench(task)
    vectors, notes = read_weights(task.input("curve"))
    split = bench.split
    parts = split.diagonal.thinned(path.pictures), split.full, split.test
    options: dict[str, Any] = {
        "points": path.points,
        "statistics_from": (split.diagonal + split.full).thinned(for_statistics),
        "device": bench.device,
        "checkpoint": bench.checkpoint,
    }
    bench.write(walk_curve(bench.model(), Curve(**vectors), *parts, **options).assign(**notes))


if __name__ == "__main__":
    start(run)
