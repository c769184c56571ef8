"""A shard of the radii at which one solution's curvature is measured."""

import numpy as np

from wcst.pipeline.solved import load_solution
from wcst.pipeline.task import Task
from wcst.pipeline.workbench import Workbench
from wcst.probes.curvature import mean_curvature


def run(task: Task) -> None:
    bench, settings = Workbench(task), task.settings["curvature"]
    model, notes = load_solution(bench)
    data = (bench.split.diagonal + bench.split.full).labelled_by(notes["cue"]).thinned(settings["pictures"])
    radii = np.geomspace(settings["smallest"], settings["largest"], settings["radii"])[bench.shard].tolist()
    found = mean_curvature(model, data, radii, pairs=settings["pairs"], **bench.job)
    bench.write(found.assign(converged=notes["converged"]))
