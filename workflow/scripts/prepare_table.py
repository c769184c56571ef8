"""The user's own table and folder of images."""

from wcst.data.own import TableLayout, prepare_table
from wcst.engine.jobs.task import Task, start


def run(task: Task, image_size: int, data: TableLayout) -> None:
    folder = task.outputs["images"].parent
    prepare_table(task.sources["source"], task.sources["images"], data, folder, image_size)


if __name__ == "__main__":
    start(run)
