"""A shard of the radii at which one solution's curvature is measured."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.curvature.measure import mean_curvature


@dataclass(frozen=True)
class Curvature:
    smallest: float
    largest: float
    radii: int
    pairs: int
    pictures: int | None
    sample: int | None


def run(task: Task, curvature: Curvature, probes: dict[str, Any]) -> None:
    bench = Workbench(task)
    model, cue, standing = bench.solution()
    data = (bench.split.diagonal + bench.split.full).labelled_by(cue).thinned(curvature.pictures)
    radii = np.geomspace(curvature.smallest, curvature.largest, curvature.radii)[bench.shard].tolist()
    found = mean_curvature(
        model, data, radii, pairs=curvature.pairs, sample=curvature.sample, **probes, **bench.job
    )
    bench.write(found.assign(**standing))


if __name__ == "__main__":
    start(run)
