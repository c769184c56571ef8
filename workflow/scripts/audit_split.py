"""Balance of a split."""

from wcst.csvfile import write_csv
from wcst.data.images import StoredImages
from wcst.experiments.audit import audit_split
from wcst.jobs.task import Task, start
from wcst.splits.split import read_split


def run(task: Task) -> None:
    write_csv(
        task.outputs["table"],
        audit_split(read_split(task.input("split"), StoredImages(task.input("images")))),
    )


if __name__ == "__main__":
    start(run)
