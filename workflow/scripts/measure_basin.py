"""A shard of the radii from which one solution is trained again."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Schedule, Workbench
from wcst.experiments.basin.measure import basin as retrain_around


@dataclass(frozen=True)
class Basin(Schedule):
    largest: float
    radii: int
    crowding: float
    on_entry: bool
    also_at_end: bool
    error: float
    check_every: int


def run(task: Task, basin: Basin) -> None:
    bench = Workbench(task)
    model, _, standing = bench.solution()
    radii = (basin.largest * np.linspace(0, 1, basin.radii) ** basin.crowding)[bench.shard].tolist()
    wanted = {"entry": basin.on_entry, "end": (basin.also_at_end and bench.seed == 0) or not basin.on_entry}
    options: dict[str, Any] = {
        "readings": [reading for reading in wanted if wanted[reading]],
        "error": basin.error,
        "check_every": basin.check_every,
    }
    split, settings = bench.split, bench.training(basin)
    found = retrain_around(model, split.diagonal, split.test, radii, settings, **options, **bench.job)
    bench.write(found.assign(**standing))


if __name__ == "__main__":
    start(run)
