"""A shard of the radii at which one solution's curvature is measured."""

from typing import Any

import numpy as np

from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.curvature.measure import mean_curvature
from wcst.experiments.curvature.settings import Spheres


def run(task: Task, curvature: Spheres, probes: dict[str, Any]) -> None:
    bench = Workbench(task)
    model, cue, about_solution = bench.solution()
    trained_on = (bench.split.diagonal + bench.split.full).labelled_by(cue)
    radii = np.geomspace(curvature.smallest, curvature.largest, curvature.radii)
    found = mean_curvature(
        model,
        trained_on.thinned(curvature.pictures),
        radii[bench.shard].tolist(),
        pairs=curvature.pairs,
        sample=curvature.sample,
        statistics=probes["statistics"],
        **bench.job,
    )
    bench.write(found.assign(**about_solution))


if __name__ == "__main__":
    start(run)
