"""The curve from the preferred to the averted solution."""

from wcst.jobs.preference import measured_order
from wcst.jobs.task import Task, start
from wcst.jobs.workbench import Schedule, Workbench
from wcst.probes.bezier import train_curve
from wcst.training.weights import write_weights


def run(task: Task, path: Schedule, ends: list[str]) -> None:
    bench = Workbench(task)
    order = measured_order(task) if "reference" in task.inputs else ends
    (first, preferred), (second, averted) = (bench.solution(ends.index(cue)) for cue in (order[0], order[-1]))
    curve = train_curve(first, second, bench.split.diagonal, bench.training(path), **bench.job)
    notes = {
        "preferred": preferred["cue"],
        "averted": averted["cue"],
        "converged": preferred["converged"] and averted["converged"],
    }
    write_weights(task.outputs["curve"], vars(curve), **notes)


if __name__ == "__main__":
    start(run)
