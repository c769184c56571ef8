"""The user's own images, in a folder for each class."""

from dataclasses import replace

from wcst.auditing.inputs.tree import tree_table
from wcst.data.own import TableLayout, list_images, read_photos
from wcst.data.photos import prepare_photos
from wcst.engine.jobs.task import Task, start


def run(task: Task, image_size: int, data: TableLayout) -> None:
    tree = task.sources["source"]
    listed = list_images(tree_table(tree), tree, replace(data, image_column="file"))
    prepare_photos(read_photos(listed), tree, task.outputs["images"].parent, image_size)


if __name__ == "__main__":
    start(run)
