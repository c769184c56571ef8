"""Accuracies and losses along a curve."""

from wcst.pipeline.task import Task
from wcst.pipeline.workbench import Workbench
from wcst.probes.bezier import Curve
from wcst.probes.path import walk_curve
from wcst.training.weights import read_weights


def run(task: Task) -> None:
    bench = Workbench(task)
    vectors, notes = read_weights(task.input("curve"))
    parts = bench.split.diagonal, bench.split.full, bench.split.test
    options = {
        "points": task.settings["path"]["points"],
        "device": bench.device,
        "checkpoint": bench.checkpoint,
    }
    bench.write(walk_curve(bench.model(), Curve(**vectors), *parts, **options).assign(**notes))
