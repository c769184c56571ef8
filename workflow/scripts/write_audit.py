"""The report of an audit."""

from wcst.auditing.settings import Thresholds
from wcst.engine.jobs.task import Task, start
from wcst.files import atomic
from wcst.results.report.audit import render_audit


def run(task: Task, name: str, model: str, thresholds: Thresholds, faces: bool) -> None:
    page = render_audit(task.inputs["results"], name, model, thresholds, faces)
    with atomic(task.outputs["page"]) as temporary:
        temporary.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    start(run)
