"""UTKFace from archives or folders."""

from wcst.data.utkface import prepare_utkface
from wcst.pipeline.task import Task


def run(task: Task) -> None:
    prepare_utkface(task.sources["source"], task.outputs["images"].parent, task.settings["image_size"])
