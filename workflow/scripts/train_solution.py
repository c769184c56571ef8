"""A solution biased to one cue."""

from wcst.pipeline.task import Task
from wcst.pipeline.workbench import Workbench
from wcst.probes.solution import train_solution
from wcst.training.accuracy import accuracy_rows
from wcst.training.weights import write_weights


def run(task: Task) -> None:
    bench, cue = Workbench(task), task.settings["cue"]
    model = bench.model()
    found = train_solution(model, bench.split, cue, bench.training("solution"), **bench.job)
    write_weights(task.outputs["weights"], model.state_dict(), cue=cue, converged=found.converged)
    outcome = {"converged": found.converged, "epochs": found.epochs, "training_error": found.training_error}
    bench.write(accuracy_rows(found.accuracies, **outcome))
