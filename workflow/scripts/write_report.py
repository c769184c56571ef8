"""The study's report."""

from typing import Any

from wcst.files import atomic
from wcst.jobs.task import Task, start
from wcst.report.page import render_report


def run(
    task: Task,
    name: str,
    report: dict[str, Any],
    datasets: list[dict[str, Any]],
    differences: list[list[str]] | None,
    captions: dict[str, list[str]],
) -> None:
    page = render_report(task.inputs["results"], name, report, datasets, differences, captions)
    with atomic(task.outputs["page"]) as temporary:
        temporary.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    start(run)
