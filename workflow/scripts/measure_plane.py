"""A shard of the plane through a curve's three points."""

from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.path.measure import loss_planes
from wcst.experiments.path.measure_curve import Curve
from wcst.experiments.path.settings import Plane
from wcst.networks.training.weights import read_weights


def run(task: Task, path: Plane) -> None:
    bench = Workbench(task)
    vectors, notes = read_weights(task.input("curve"))
    found = loss_planes(
        bench.model(),
        Curve(**vectors),
        bench.split.diagonal.thinned(path.pictures),
        bench.split.full.thinned(path.pictures),
        (notes["preferred"], notes["averted"]),
        points=path.plane_points,
        statistics_from=(bench.split.diagonal + bench.split.full).thinned(path.pictures_for_statistics),
        precision=bench.precision(),
        shard=bench.shard,
        device=bench.device,
        checkpoint=bench.checkpoint,
    )
    bench.write(found.assign(**notes))


if __name__ == "__main__":
    start(run)
