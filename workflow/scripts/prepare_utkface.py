"""UTKFace from archives or folders."""

from wcst.data.utkface import prepare_utkface
from wcst.engine.jobs.task import Task, start


def run(task: Task, image_size: int) -> None:
    prepare_utkface(task.sources["source"], task.outputs["images"].parent, image_size)


if __name__ == "__main__":
    start(run)
