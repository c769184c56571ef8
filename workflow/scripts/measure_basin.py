"""A shard of the radii from which one solution is trained again."""

from dataclasses import dataclass

import numpy as np

from wcst.jobs.task import Task, start
from wcst.jobs.workbench import Schedule, Workbench
from wcst.probes.basin import basin as retrain_around


@dataclass(frozen=True)
class Basin(Schedule):
    largest: float
    radii: int


def run(task: Task, basin: Basin) -> None:
    bench = Workbench(task)
    model, notes = bench.solution()
    radii = np.linspace(0, basin.largest, basin.radii)[bench.shard].tolist()
    found = retrain_around(
        model, bench.split.diagonal, bench.split.test, radii, bench.training(basin), **bench.job
    )
    bench.write(found.assign(converged=notes["converged"]))


if __name__ == "__main__":
    start(run)
