"""The study's report."""

from typing import Any

from wcst.csvfile import read_csv
from wcst.files import atomic
from wcst.jobs.task import Task, start
from wcst.report.cells import Run
from wcst.report.page import render_report


def run(
    task: Task,
    name: str,
    report: dict[str, Any],
    datasets: list[dict[str, Any]],
    differences: list[list[str]] | None,
    captions: dict[str, list[str]],
    runs: list[dict[str, Any]],
) -> None:
    counted = [
        Run(**run, counts=read_csv(path))
        for run, path in zip(runs, task.inputs.get("counts", []), strict=True)
    ]
    page = render_report(task.inputs["results"], name, report, datasets, differences, captions, counted)
    with atomic(task.outputs["page"]) as temporary:
        temporary.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    start(run)
