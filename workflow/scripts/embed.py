"""Every picture's features in a network other than the audited one."""

from wcst.auditing.pictures.classifier import load
from wcst.auditing.pictures.predict import write_embedding
from wcst.csvfile import read_csv
from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.networks.loading.spec import ModelSpec


def run(task: Task, model: ModelSpec) -> None:
    network = load(model, task.input("model"), Workbench(task).device)
    write_embedding(
        task.outputs["embedding"], network, read_csv(task.input("pictures")), task.sources["images"]
    )


if __name__ == "__main__":
    start(run)
