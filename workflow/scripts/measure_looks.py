"""How every picture looks, measured without a network."""

from wcst.auditing.pictures.depth import for_viewing
from wcst.auditing.pictures.looks import write_looks
from wcst.csvfile import read_csv
from wcst.engine.jobs.task import Task, start


def run(task: Task) -> None:
    listed = read_csv(task.input("pictures"))
    files, decode = listed["file"].tolist(), for_viewing(listed)
    write_looks(task.outputs["looks"], files, task.sources["images"], task.threads, decode)


if __name__ == "__main__":
    start(run)
