"""The trace of the Hessian at one solution."""

from dataclasses import asdict, dataclass
from typing import Any

from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.curvature.measure_hessian import hessian_trace


@dataclass(frozen=True)
class Curvature:
    hessian_probes: int
    pictures: int | None
    sample: int | None


def run(task: Task, curvature: Curvature, probes: dict[str, Any]) -> None:
    bench = Workbench(task)
    model, cue, standing = bench.solution()
    data = (bench.split.diagonal + bench.split.full).labelled_by(cue).thinned(curvature.pictures)
    found = hessian_trace(
        model, data, probes=curvature.hessian_probes, sample=curvature.sample, **probes, **bench.job
    )
    bench.write([asdict(found) | standing])


if __name__ == "__main__":
    start(run)
