"""A model and its weights in one file. Without pictures to try it on, it is an embedding."""

from dataclasses import replace

from wcst.auditing.pictures.classifier import obtain
from wcst.auditing.pictures.fetch import fetch_model
from wcst.csvfile import read_csv
from wcst.engine.jobs.task import Task, start
from wcst.networks.loading.hub import pinned
from wcst.networks.loading.names import split_revision
from wcst.networks.loading.spec import ModelSpec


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
    if "pictures" in task.inputs:
        classifier = fetch_model(model, read_csv(task.input("pictures")), task.sources["images"], classes)
    else:
        classifier = obtain(model)
    task.used["fetched"] = classifier.notes["fetched"]
    classifier.write(task.outputs["model"])


if __name__ == "__main__":
    start(run)
