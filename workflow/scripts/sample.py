"""Thumbnails for Figure 2, in a table so that the figure can be redrawn without the data."""

from wcst.csvfile import write_csv
from wcst.data.dataset import Dataset
from wcst.data.splits.settings import CueRule
from wcst.data.splits.thumbnails import thumbnails
from wcst.engine.jobs.task import Task, start


def run(task: Task, samples: list[str], cues: dict[str, CueRule], classes: int | None) -> None:
    table = thumbnails(Dataset.open(task.input("images").parent), samples, cues, classes)
    write_csv(task.outputs["table"], table)


if __name__ == "__main__":
    start(run)
