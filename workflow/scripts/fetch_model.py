"""A model and its weights in one file. Without pictures to try it on, it is an embedding."""

from dataclasses import replace

from wcst.auditing.inputs.files import image_files
from wcst.auditing.model.loading import obtain
from wcst.auditing.model.trial import fetch_model
from wcst.auditing.settings import Layout
from wcst.engine.jobs.task import Task, start
from wcst.networks.loading.hub import pinned
from wcst.networks.loading.names import split_revision
from wcst.networks.loading.spec import ModelSpec
from wcst.networks.training.weights import write_weights


def run(
    task: Task, model: ModelSpec, classes: list[str] | None = None, hub: dict[str, str] | None = None
) -> None:
    """`hub` has the `name` and `commit` that this study took last time."""
    weights = task.sources.get("weights")
    if model.name:
        name = pinned(f"{hub['name']}@{hub['commit']}" if hub else model.name, bool(weights))
        plain_name, commit = split_revision(name)
        task.used["hub"] = {"name": plain_name, "commit": commit} if commit else None
    else:
        name = str(task.sources["folder"])
    model = replace(model, name=name, weights=str(weights) if weights else None)
    if "images" in task.sources:
        table, columns = task.sources.get("table"), task.setting("columns", Layout)
        classifier = fetch_model(
            model, image_files(table, task.sources["images"], columns, classes, model), classes
        )
    else:
        classifier = obtain(model)
    task.used["fetched"] = classifier.notes["fetched"]
    write_weights(task.outputs["model"], classifier.module.state_dict(), **classifier.notes)


if __name__ == "__main__":
    start(run)
