"""The preference runs, with a number for each pairing."""

from wcst.csvfile import read_csv, write_csv
from wcst.engine.jobs.task import Task, start
from wcst.experiments.pairing.summary import with_numbered_pairings


def run(task: Task) -> None:
    write_csv(task.outputs["table"], with_numbered_pairings(read_csv(task.input("table"))))


if __name__ == "__main__":
    start(run)
