"""The curve from the preferred to the averted solution."""

from wcst.pipeline.solved import load_solution
from wcst.pipeline.task import Task
from wcst.pipeline.workbench import Workbench
from wcst.probes.bezier import train_curve
from wcst.training.weights import write_weights


def run(task: Task) -> None:
    bench, cues = Workbench(task), task.settings["ends"]
    order = bench.measured_order() if "reference" in task.inputs else cues
    (first, start), (second, end) = (load_solution(bench, cues.index(cue)) for cue in (order[0], order[-1]))
    curve = train_curve(first, second, bench.split.diagonal, bench.training("path"), **bench.job)
    notes = {
        "preferred": start["cue"],
        "averted": end["cue"],
        "converged": start["converged"] and end["converged"],
    }
    write_weights(task.outputs["curve"], vars(curve), **notes)
