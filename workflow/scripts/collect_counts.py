"""Every preference run's predictions in each test cell, as one table."""

from typing import Any

from wcst.csvfile import read_csv, write_csv
from wcst.engine.jobs.task import Task, start
from wcst.experiments.preference.counts import gather


def run(task: Task, labels: list[dict[str, Any]]) -> None:
    write_csv(task.outputs["table"], gather(labels, map(read_csv, task.inputs["parts"])))


if __name__ == "__main__":
    start(run)
