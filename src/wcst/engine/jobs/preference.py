"""The preference runs, for the experiments that build on them."""

import pandas as pd

from wcst.csvfile import read_csv
from wcst.engine.jobs.task import Task
from wcst.experiments import controls
from wcst.experiments.ranking import ranked


def measured_order(task: Task) -> list[str]:
    """The cues by their mean accuracy in the task's `reference` runs, the most preferred first."""
    runs = [read_csv(path).assign(seed=place) for place, path in enumerate(task.inputs["reference"])]
    learned = controls.learned_runs(pd.concat(runs, ignore_index=True))
    return ranked(learned.groupby("measure", sort=False)["accuracy"].mean().to_dict())


def has_learned(task: Task) -> bool:
    """Whether the run whose table is the task's `outcome` has learned its task."""
    return bool(controls.has_learned(read_csv(task.input("outcome")).assign(seed=0)).all())


def epochs_used(task: Task, planned: int) -> int:
    """Those that the same run took. A run that was kept from an earlier release had no repairs."""
    outcome = read_csv(task.input("outcome"))
    return int(outcome["epochs"].iloc[0]) if "epochs" in outcome else planned
