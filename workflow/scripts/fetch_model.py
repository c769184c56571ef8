"""A model and its weights in one file. Without pictures to try it on, it is an embedding."""

from dataclasses import replace

from wcst.auditing.model.classifier import obtain
from wcst.auditing.model.fetch import fetch_model
from wcst.auditing.settings import ModelSpec
from wcst.csvfile import read_csv
from wcst.jobs.task import Task, start


def run(task: Task, model: ModelSpec, classes: list[str] | None = None) -> None:
    weights = task.sources.get("weights")
    model = replace(
        model, name=model.name or str(task.sources["folder"]), weights=str(weights) if weights else None
    )
    if "pictures" in task.inputs:
        classifier = fetch_model(model, read_csv(task.input("pictures")), task.sources["images"], classes)
    else:
        classifier = obtain(model)
    task.used["fetched"] = classifier.notes["fetched"]
    classifier.write(task.outputs["model"])


if __name__ == "__main__":
    start(run)
