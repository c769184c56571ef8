"""The audit of a model: its summary, its tables, and the weights that each remedy made."""

from wcst.auditing.edits.kinds import edits_named
from wcst.auditing.inputs.files import image_files
from wcst.auditing.model.loading import load
from wcst.auditing.report.sections import stored
from wcst.auditing.run import run_audit
from wcst.auditing.settings import Layout, Settings
from wcst.csvfile import write_csv
from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.files import write_json
from wcst.networks.loading.spec import ModelSpec
from wcst.networks.training.arithmetic import resolve_precision
from wcst.networks.training.settings import Precision
from wcst.networks.training.weights import write_weights


def run(
    task: Task,
    model: ModelSpec,
    columns: Layout,
    settings: Settings,
    precision: Precision,
    classes: list[str] | None = None,
    box: list[float] | None = None,
) -> None:
    device = Workbench(task).device
    images = image_files(task.sources.get("table"), task.sources["images"], columns, classes, model)
    classifier = load(model, task.input("model"), device)
    networks = {
        role: load(task.setting(role, ModelSpec), task.input(role), device)
        for role in ("embedding", "parts_network")
        if task.inputs.get(role)
    }
    given = box or task.sources.get("masks")
    subject = images.subject(given) if given else None
    kinds = edits_named(settings.edits, has_subject=subject is not None)

    found = run_audit(classifier, images, kinds, settings, subject=subject, precision=precision, **networks)

    summary, tables = stored(found)
    write_json(task.outputs["summary"], summary)
    for role in tables.keys() & task.outputs.keys():
        write_csv(task.outputs[role], tables[role])
    weights = found.mending.weights if found.mending else {}
    for remedy in settings.tried:  # A rule makes all its files, so one that was not tried has no tensors.
        write_weights(task.outputs[remedy], weights.get(remedy, {}), **classifier.notes)
    if weights.keys() - {"last_layer"}:
        task.used.update(precision=resolve_precision(precision, device), trains=True)


if __name__ == "__main__":
    start(run)
