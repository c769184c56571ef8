"""The study's report."""

from wcst.files import atomic
from wcst.pipeline.task import Task
from wcst.report.page import render_report


def run(task: Task) -> None:
    page = render_report(task.inputs["results"], **task.settings)
    with atomic(task.outputs["page"]) as temporary:
        temporary.write_text(page, encoding="utf-8")
