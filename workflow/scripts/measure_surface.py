"""A shard of the loss surface around one solution."""

from wcst.pipeline.solved import load_solution
from wcst.pipeline.task import Task
from wcst.pipeline.workbench import Workbench
from wcst.probes.surface import loss_surface


def run(task: Task) -> None:
    bench, settings = Workbench(task), task.settings["surface"]
    model, notes = load_solution(bench)
    data = bench.split.diagonal.thinned(settings["pictures"])
    grid = {"points": settings["points"], "span": settings["span"], "shard": bench.shard}
    bench.write(loss_surface(model, data, **grid, **bench.job).assign(converged=notes["converged"]))
