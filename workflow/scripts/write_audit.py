"""The figures and the report of an audit, and the mended weights if a remedy helped."""

from typing import Any

from wcst.auditing.report.page import context_in_a_study, context_of, draw, write_page
from wcst.auditing.settings import Thresholds
from wcst.csvfile import read_csv
from wcst.engine.jobs.task import Task, start
from wcst.engine.provenance import why
from wcst.engine.provenance.chain import chain, locate
from wcst.figures.style import Style
from wcst.files import read_json
from wcst.results.mended import deliver


def run(
    task: Task, name: str, model: str, thresholds: Thresholds, figures: dict[str, Any], faces: bool
) -> None:
    inputs = {role: task.input(role) for role in task.inputs}
    tables = {role: read_csv(path) for role, path in inputs.items() if path.suffix == ".csv"}
    for figure, settings in figures.items():
        style = Style(**settings["style"], **settings["context"])
        with style.applied():
            paths = task.outputs[f"{figure}_png"], task.outputs[f"{figure}_pdf"]
            style.save(draw(figure, style, tables, thresholds), paths, task.key)

    records = chain(locate(inputs["remedies"]).root, ["tables/remedies.csv"])
    provenance = why.as_text(records["tables/remedies.csv"] or {}, records)
    mended = deliver(task.outputs["page"].parent)
    files = {path.name: path for path in (*inputs.values(), *task.outputs.values())}
    context = context_of(name, read_json(inputs["summary"]), tables, thresholds, files, faces)
    write_page(task.outputs["page"], context_in_a_study(context, model, provenance, mended))


if __name__ == "__main__":
    start(run)
