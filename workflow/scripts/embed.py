"""Every picture's features in a network other than the audited one."""

from wcst.auditing.model.classifier import load
from wcst.auditing.model.predict import write_embedding
from wcst.auditing.settings import ModelSpec
from wcst.csvfile import read_csv
from wcst.jobs.task import Task, start
from wcst.jobs.workbench import Workbench


def run(task: Task, model: ModelSpec) -> None:
    network = load(model, task.input("model"), Workbench(task).device)
    write_embedding(
        task.outputs["embedding"], network, read_csv(task.input("pictures")), task.sources["images"]
    )


if __name__ == "__main__":
    start(run)
