"""A shard of the radii from which one solution is trained again."""

from typing import Any

import numpy as np

from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.basin.measure import basin as retrain_around
from wcst.experiments.basin.settings import Retraining


def run(task: Task, basin: Retraining) -> None:
    bench = Workbench(task)
    model, _, about_solution = bench.solution()
    radii = (basin.largest * np.linspace(0, 1, basin.radii) ** basin.crowding)[bench.shard].tolist()
    options: dict[str, Any] = {
        "readings": basin.readings(bench.seed),
        "error": basin.error,
        "check_every": basin.check_every,
    }
    split, settings = bench.split, bench.training(basin.epochs, basin.batch_size)
    found = retrain_around(model, split.diagonal, split.test, radii, settings, **options, **bench.job)
    bench.write(found.assign(**about_solution))


if __name__ == "__main__":
    start(run)
