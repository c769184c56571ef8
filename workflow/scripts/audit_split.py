"""Balance of a split."""

from wcst.csvfile import write_csv
from wcst.experiments.audit import audit_split
from wcst.pipeline.loading import load_split
from wcst.pipeline.task import Task


def run(task: Task) -> None:
    write_csv(task.outputs["table"], audit_split(load_split(task)))
