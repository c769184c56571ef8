"""The trace of the Hessian at one solution."""

from dataclasses import asdict, dataclass

from wcst.jobs.task import Task, start
from wcst.jobs.workbench import Workbench
from wcst.probes.hessian import hessian_trace


@dataclass(frozen=True)
class Curvature:
    hessian_probes: int
    pictures: int | None


def run(task: Task, curvature: Curvature) -> None:
    bench = Workbench(task)
    model, notes = bench.solution()
    data = (bench.split.diagonal + bench.split.full).labelled_by(notes["cue"]).thinned(curvature.pictures)
    found = hessian_trace(model, data, probes=curvature.hessian_probes, **bench.job)
    bench.write([{**asdict(found), "converged": notes["converged"]}])


if __name__ == "__main__":
    start(run)
