"""A solution biased to one cue."""

from dataclasses import dataclass

from wcst.jobs.task import Task, start
from wcst.jobs.workbench import Schedule, Workbench
from wcst.probes.solution import train_solution
from wcst.training.accuracy import accuracy_rows
from wcst.training.weights import write_weights


@dataclass(frozen=True)
class Solving(Schedule):
    error: float


def run(task: Task, solution: Solving, cue: str) -> None:
    bench = Workbench(task)
    model, settings = bench.model(), bench.training(solution, stop_below_error=solution.error)
    found = train_solution(model, bench.split, cue, settings, **bench.job)
    write_weights(task.outputs["weights"], model.state_dict(), cue=cue, converged=found.converged)
    outcome = {"converged": found.converged, "epochs": found.epochs, "training_error": found.training_error}
    bench.write(accuracy_rows(found.accuracies, **outcome))


if __name__ == "__main__":
    start(run)
