"""The trace of the Hessian at one solution."""

from dataclasses import asdict
from typing import Any

from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.curvature.measure_hessian import hessian_trace
from wcst.experiments.curvature.settings import Hessian


def run(task: Task, curvature: Hessian, probes: dict[str, Any]) -> None:
    bench = Workbench(task)
    model, cue, about_solution = bench.solution()
    trained_on = (bench.split.diagonal + bench.split.full).labelled_by(cue)
    found = hessian_trace(
        model,
        trained_on.thinned(curvature.pictures),
        probes=curvature.hessian_probes,
        sample=curvature.sample,
        statistics=probes["statistics"],
        **bench.job,
    )
    bench.write([asdict(found) | about_solution])


if __name__ == "__main__":
    start(run)
