"""Balance of a data set as it comes."""

from dataclasses import dataclass

from wcst.csvfile import write_csv
from wcst.data.dataset import Dataset
from wcst.experiments.audit import audit_dataset
from wcst.jobs.task import Task, start


@dataclass(frozen=True)
class Balance:
    pictures: int


def run(task: Task, label: str, balance: Balance) -> None:
    found = audit_dataset(Dataset.open(task.input("images").parent), label, balance.pictures)
    write_csv(task.outputs["table"], found)


if __name__ == "__main__":
    start(run)
