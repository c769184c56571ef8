"""The curve from the preferred to the averted solution or, as a control, from one of them to its twin."""

from collections.abc import Sequence
from pathlib import Path

from wcst.engine.jobs.preference import measured_order
from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.path.measure_curve import BentCurve, bend_curve
from wcst.experiments.path.settings import Bending
from wcst.experiments.repair import with_repairs
from wcst.networks.training.settings import TrainSettings
from wcst.networks.training.weights import read_weights, write_weights


def run(task: Task, path: Bending, doublings: int, ends: list[str]) -> None:
    bench = Workbench(task)
    files = files_of_ends(task, ends)
    first, second = map(bench.model, files)

    def train(settings: TrainSettings, longer: Sequence[int]) -> BentCurve:
        return bend_curve(first, second, bench.split.diagonal, settings, longer=longer, **bench.job)

    planned = bench.training(path.epochs, path.batch_size)
    found = with_repairs(train, lambda tried: tried.settled, planned, doublings, bench.checkpoint)
    preferred, averted = (read_weights(file)[1] for file in files)
    notes = {"preferred": preferred.pop("cue"), "averted": averted.pop("cue")}
    # A curve is as sound as the worse of its ends.
    notes |= {name: min(preferred[name], averted[name]) for name in preferred}
    write_weights(
        task.outputs["curve"], vars(found.curve), **notes, epochs=found.epochs, settled=found.settled
    )


def files_of_ends(task: Task, ends: list[str]) -> tuple[Path, Path]:
    solutions = dict(zip(ends, task.inputs["solution"], strict=True))
    if "twin" in task.inputs:
        twin = task.input("twin")
        return solutions[read_weights(twin)[1]["cue"]], twin
    order = measured_order(task) if task.inputs.get("reference") else ends
    return solutions[order[0]], solutions[order[-1]]


if __name__ == "__main__":
    start(run)
