"""Balance of a data set as it comes."""

from dataclasses import dataclass

from wcst.csvfile import write_csv
from wcst.data.dataset import Dataset
from wcst.engine.jobs.task import Task, start
from wcst.experiments.balance.measure import audit_dataset


@dataclass(frozen=True)
class Balance:
    pictures: int


def run(task: Task, label: str, balance: Balance) -> None:
    found = audit_dataset(Dataset.open(task.input("images").parent), label, balance.pictures)
    write_csv(task.outputs["table"], found)


if __name__ == "__main__":
    start(run)
