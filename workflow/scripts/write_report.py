"""The study's report."""

from typing import Any

from wcst.csvfile import read_csv
from wcst.engine.jobs.task import Task, start
from wcst.experiments.preference.counts import by_run
from wcst.files import atomic
from wcst.results.report.cells import Run
from wcst.results.report.page import render_report


def run(
    task: Task,
    name: str,
    report: dict[str, Any],
    datasets: list[dict[str, Any]],
    differences: list[list[str]] | None,
    runs: list[dict[str, Any]],
    titles: dict[str, str],
) -> None:
    results = task.inputs["results"]
    counts = [each for path in results if path.name == "counts.csv" for each in by_run(read_csv(path))]
    counted = [Run(**run, counts=each) for run, each in zip(runs, counts, strict=True)]
    page = render_report(results, name, report, datasets, differences, counted, titles)
    with atomic(task.outputs["page"]) as temporary:
        temporary.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    start(run)
