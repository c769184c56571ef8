"""The user's own table and folder of images."""

from wcst.data.own import TableLayout, prepare_table
from wcst.pipeline.task import Task


def run(task: Task) -> None:
    layout, folder = TableLayout(**task.settings["data"]), task.outputs["images"].parent
    prepare_table(task.sources["source"], task.sources["images"], layout, folder, task.settings["image_size"])
