"""The audited model's answer to every picture."""

from wcst.auditing.model.classifier import load
from wcst.auditing.model.predict import write_outputs
from wcst.auditing.settings import ModelSpec
from wcst.csvfile import read_csv
from wcst.jobs.task import Task, start
from wcst.jobs.workbench import Workbench


def run(task: Task, model: ModelSpec) -> None:
    classifier = load(model, task.input("model"), Workbench(task).device)
    write_outputs(
        task.outputs["outputs"], classifier, read_csv(task.input("pictures")), task.sources["images"]
    )


if __name__ == "__main__":
    start(run)
