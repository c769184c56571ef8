"""Balance of a data set as it comes."""

from wcst.csvfile import write_csv
from wcst.data.dataset import Dataset
from wcst.engine.jobs.task import Task, start
from wcst.experiments.balance.measure import balance_of_dataset
from wcst.experiments.balance.settings import Settings


def run(task: Task, label: str, balance: Settings) -> None:
    found = balance_of_dataset(Dataset.open(task.input("images").parent), label, balance.pictures)
    write_csv(task.outputs["table"], found)


if __name__ == "__main__":
    start(run)
