"""The pictures of an audit, with their labels, their split and their cues."""

from wcst.auditing.pictures.listing import list_pictures
from wcst.auditing.settings import Layout
from wcst.engine.jobs.task import Task, start


def run(task: Task, columns: Layout, transforms: bool, classes: list[str] | None = None) -> None:
    listing = list_pictures(task.sources.get("table"), task.sources["images"], columns, classes, transforms)
    listing.write(**task.outputs)


if __name__ == "__main__":
    start(run)
