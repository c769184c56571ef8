"""A source, fetched and checked."""

import logging
from dataclasses import dataclass

from wcst.data.download import download as fetch
from wcst.engine.jobs.task import Task, start


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str
    terms: str


def run(task: Task, download: Download, way_out: str) -> None:
    logging.getLogger("wcst").info(f"fetching {download.url} {download.terms}")
    fetch(download.url, download.sha256, task.outputs["file"], way_out)


if __name__ == "__main__":
    start(run)
