"""A shard of the plane through a curve's three points."""

from wcst.pipeline.task import Task
from wcst.pipeline.workbench import Workbench
from wcst.probes.bezier import Curve
from wcst.probes.path import loss_planes
from wcst.training.weights import read_weights


def run(task: Task) -> None:
    bench = Workbench(task)
    vectors, notes = read_weights(task.input("curve"))
    found = loss_planes(
        bench.model(),
        Curve(**vectors),
        bench.split.diagonal,
        bench.split.full,
        (notes["preferred"], notes["averted"]),
        points=task.settings["path"]["plane_points"],
        shard=bench.shard,
        device=bench.device,
        checkpoint=bench.checkpoint,
    )
    bench.write(found.assign(**notes))
