"""The preference test, for the experiments that build on it."""

import pandas as pd

from wcst.csvfile import read_csv
from wcst.data.splits.part import Part
from wcst.engine.jobs.task import Task
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.preference.settings import Schedule
from wcst.experiments.ranking import ranked
from wcst.networks.training.accuracy import unbiased_accuracy
from wcst.networks.training.loop import train


def retrained(bench: Workbench, schedule: Schedule, data: Part, test: Part) -> dict[str, float]:
    """The accuracies of a new model trained as a preference run is."""
    model = bench.model()
    train(model, data, bench.training(schedule.epochs, schedule.batch_size), **bench.job)
    return unbiased_accuracy(model, test)


def measured_order(task: Task) -> list[str]:
    """The cues by their mean accuracy in the task's `reference` runs, the most preferred first."""
    runs = pd.concat(read_csv(path) for path in task.inputs["reference"])
    return ranked(runs.groupby("measure", sort=False)["accuracy"].mean().to_dict())
