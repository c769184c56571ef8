"""Verdicts on the paper's claims."""

from wcst.claims.judge import judge
from wcst.csvfile import read_csv, write_csv
from wcst.pipeline.task import Task


def run(task: Task) -> None:
    claims, cases = judge({role: read_csv(task.input(role)) for role in task.inputs}, task.settings["scale"])
    write_csv(task.outputs["table"], claims)
    write_csv(task.outputs["cases"], cases)
