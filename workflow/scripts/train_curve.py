"""The curve from the preferred to the averted solution or, as a control, from one of them to its twin."""

from wcst.engine.jobs.preference import measured_order
from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.path.measure_curve import train_curve
from wcst.experiments.path.settings import Bending
from wcst.networks.training.weights import read_weights, write_weights


def run(task: Task, path: Bending, ends: list[str]) -> None:
    bench, solutions = Workbench(task), dict(zip(ends, task.inputs["solution"], strict=True))
    if "twin" in task.inputs:
        files = solutions[read_weights(task.input("twin"))[1]["cue"]], task.input("twin")
    else:
        order = measured_order(task) if task.inputs.get("reference") else ends
        files = solutions[order[0]], solutions[order[-1]]
    first, second = map(bench.model, files)
    curve = train_curve(
        first, second, bench.split.diagonal, bench.training(path.epochs, path.batch_size), **bench.job
    )
    preferred, averted = (read_weights(file)[1] for file in files)
    # A curve is as sound as the worse of its ends.
    about_solution = {name: min(preferred[name], averted[name]) for name in preferred if name != "cue"}
    cues = {"preferred": preferred["cue"], "averted": averted["cue"]}
    write_weights(task.outputs["curve"], vars(curve), **cues, **about_solution)


if __name__ == "__main__":
    start(run)
