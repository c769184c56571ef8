"""Verdicts on the paper's claims."""

from wcst.csvfile import read_csv, write_csv
from wcst.engine.jobs.task import Task, start
from wcst.results.claims.judge import judge


def run(task: Task, scale: dict[str, str]) -> None:
    judged = judge({role: read_csv(task.input(role)) for role in task.inputs}, scale)
    for role, table in zip(("table", "cases", "comparisons"), judged, strict=True):
        write_csv(task.outputs[role], table)


if __name__ == "__main__":
    start(run)
