"""Balance of a split."""

from wcst.csvfile import write_csv
from wcst.data.images import StoredImages
from wcst.data.splits.split import read_split
from wcst.engine.jobs.task import Task, start
from wcst.experiments.balance.measure import balance_of_split


def run(task: Task) -> None:
    write_csv(
        task.outputs["table"],
        balance_of_split(read_split(task.input("split"), StoredImages(task.input("images")))),
    )


if __name__ == "__main__":
    start(run)
