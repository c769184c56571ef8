"""A shard of the radii from which one solution is trained again."""

import numpy as np

from wcst.pipeline.solved import load_solution
from wcst.pipeline.task import Task
from wcst.pipeline.workbench import Workbench
from wcst.probes.basin import basin


def run(task: Task) -> None:
    bench, settings = Workbench(task), task.settings["basin"]
    model, notes = load_solution(bench)
    radii = np.linspace(0, settings["largest"], settings["radii"])[bench.shard].tolist()
    found = basin(model, bench.split.diagonal, bench.split.test, radii, bench.training("basin"), **bench.job)
    bench.write(found.assign(converged=notes["converged"]))
