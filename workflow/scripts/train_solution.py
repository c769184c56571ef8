"""A solution biased to one cue, or a twin of the solution at one end of the path."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from torch import nn

from wcst.engine.jobs.preference import measured_order
from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.repair import with_repairs
from wcst.experiments.solutions.measure import Solution, own_seed, train_solution
from wcst.experiments.solutions.settings import Training
from wcst.networks.training.accuracy import accuracy_rows
from wcst.networks.training.settings import TrainSettings
from wcst.networks.training.weights import write_weights

OUTCOME = ("converged", "epochs", "training_error", "diagonal_error", "final_loss")


def run(task: Task, solution: Training, doublings: int, cue: str = "", twin_of: str = "") -> None:
    bench = Workbench(task)
    if twin_of:
        order = measured_order(task) if task.inputs.get("reference") else task.setting("ends", list)
        cue = order[0] if twin_of == "preferred" else order[-1]
    bench.seed = own_seed(bench.seed, cue, bool(twin_of))
    rate: dict[str, Any] = {"schedule": "linear"}
    if solution.learning_rate:
        rate["learning_rate"] = solution.learning_rate

    def train(settings: TrainSettings, _: Sequence[int]) -> tuple[nn.Module, Solution]:
        model = bench.model()
        return model, train_solution(
            model, bench.split, cue, settings, diagonal_error=solution.error, **bench.job
        )

    planned = bench.training(solution.epochs, solution.batch_size, **rate)
    model, found = with_repairs(train, lambda tried: tried[1].converged, planned, doublings, bench.checkpoint)
    notes = {"cue": cue, "converged": found.converged, "own_accuracy": found.accuracies[cue]}
    write_weights(task.outputs["weights"], model.state_dict(), **notes)
    outcome = {name: getattr(found, name) for name in OUTCOME}
    bench.write(accuracy_rows(found.accuracies, **outcome, description_length=found.description[-1][1]))
    bench.write(pd.DataFrame(found.description, columns=["pictures", "nats"]), "description")


if __name__ == "__main__":
    start(run)
