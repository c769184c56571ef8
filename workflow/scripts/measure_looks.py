"""How every picture looks, measured without a network."""

from wcst.auditing.looks import write_looks
from wcst.csvfile import read_csv
from wcst.jobs.task import Task, start


def run(task: Task) -> None:
    files = read_csv(task.input("pictures"))["file"].tolist()
    write_looks(task.outputs["looks"], files, task.sources["images"], task.threads)


if __name__ == "__main__":
    start(run)
