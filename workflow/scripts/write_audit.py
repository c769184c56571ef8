"""The report of an audit."""

from wcst.auditing.report import render_audit
from wcst.auditing.settings import Thresholds
from wcst.engine.jobs.task import Task, start
from wcst.engine.provenance import why
from wcst.engine.provenance.chain import chain
from wcst.files import atomic


def run(task: Task, name: str, model: str, thresholds: Thresholds, faces: bool) -> None:
    records = chain(task.outputs["page"].parent, ["tables/remedies.csv"])
    provenance = why.as_text(records["tables/remedies.csv"] or {}, records)
    page = render_audit(task.inputs["results"], name, model, thresholds, faces, provenance)
    with atomic(task.outputs["page"]) as temporary:
        temporary.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    start(run)
