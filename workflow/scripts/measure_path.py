"""Accuracies and losses along a curve."""

from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.path.measure import walk_curve
from wcst.experiments.path.measure_curve import Curve
from wcst.experiments.path.settings import Walk
from wcst.networks.training.weights import read_weights


def run(task: Task, path: Walk) -> None:
    bench = Workbench(task)
    vectors, about_curve = read_weights(task.input("curve"))
    split = bench.split
    found = walk_curve(
        bench.model(),
        Curve(**vectors),
        split.diagonal.thinned(path.pictures),
        split.full,
        split.test,
        points=path.points,
        statistics_from=(split.diagonal + split.full).thinned(path.pictures_for_statistics),
        device=bench.device,
        checkpoint=bench.checkpoint,
    )
    bench.write(found.assign(**about_curve))


if __name__ == "__main__":
    start(run)
