"""The report of an audit, and the mended weights if a remedy helped."""

from wcst.auditing.report import render_audit
from wcst.auditing.settings import Thresholds
from wcst.engine.jobs.task import Task, start
from wcst.engine.provenance import why
from wcst.engine.provenance.chain import chain, locate
from wcst.files import atomic
from wcst.results.mended import deliver


def run(task: Task, name: str, model: str, thresholds: Thresholds, faces: bool) -> None:
    results = task.inputs["results"]
    records = chain(locate(results[0]).root, ["tables/remedies.csv"])
    provenance = why.as_text(records["tables/remedies.csv"] or {}, records)
    mended = deliver(results[0].parents[1])
    page = render_audit(results, name, model, thresholds, faces, provenance, mended)
    with atomic(task.outputs["page"]) as temporary:
        temporary.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    start(run)
