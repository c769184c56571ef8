"""Verdicts on the paper's claims."""

from wcst.claims.judge import judge
from wcst.csvfile import read_csv, write_csv
from wcst.jobs.task import Task, start


def run(task: Task, scale: dict[str, str]) -> None:
    claims, cases = judge({role: read_csv(task.input(role)) for role in task.inputs}, scale)
    write_csv(task.outputs["table"], claims)
    write_csv(task.outputs["cases"], cases)


if __name__ == "__main__":
    start(run)
