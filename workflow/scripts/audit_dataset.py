"""Balance of a data set as it comes."""

from wcst.csvfile import write_csv
from wcst.experiments.audit import audit_dataset
from wcst.pipeline.loading import load_dataset
from wcst.pipeline.task import Task


def run(task: Task) -> None:
    found = audit_dataset(load_dataset(task), task.settings["label"], task.settings["balance"]["pictures"])
    write_csv(task.outputs["table"], found)
