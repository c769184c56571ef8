"""The remedies side by side, and the chosen one's weights."""

import shutil

from wcst.auditing.pictures.targets import compare_remedies
from wcst.csvfile import read_csv, write_csv
from wcst.engine.jobs.task import Task, start
from wcst.files import atomic


def run(task: Task) -> None:
    table = compare_remedies(read_csv(task.input("roles")), map(read_csv, task.inputs.get("answers", [])))
    write_csv(task.outputs["table"], table)
    with atomic(task.outputs["weights"]) as temporary:
        shutil.copyfile(task.inputs["weights"][table["chosen"].argmax()], temporary)


if __name__ == "__main__":
    start(run)
