"""The trace of the Hessian at one solution."""

from dataclasses import asdict

from wcst.pipeline.solved import load_solution
from wcst.pipeline.task import Task
from wcst.pipeline.workbench import Workbench
from wcst.probes.hessian import hessian_trace


def run(task: Task) -> None:
    bench, settings = Workbench(task), task.settings["curvature"]
    model, notes = load_solution(bench)
    data = (bench.split.diagonal + bench.split.full).labelled_by(notes["cue"]).thinned(settings["pictures"])
    found = hessian_trace(model, data, probes=settings["hessian_probes"], **bench.job)
    bench.write([{**asdict(found), "converged": notes["converged"]}])
