"""The user's own images and labels, in an HDF5 or npz file."""

from wcst.data.arrays import prepare_arrays
from wcst.data.own import TableLayout
from wcst.engine.jobs.task import Task, start


def run(task: Task, image_size: int, data: TableLayout) -> None:
    prepare_arrays(task.sources["source"], data, task.outputs["images"].parent, image_size)


if __name__ == "__main__":
    start(run)
