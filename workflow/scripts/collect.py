"""One long table from many jobs' small ones, each row led by the labels of its job."""

from typing import Any

import pandas as pd

from wcst.csvfile import read_csv, write_csv
from wcst.engine.jobs.task import Task, start


def run(task: Task, labels: list[dict[str, Any]]) -> None:
    parts = []
    for own, path in zip(labels, task.inputs["parts"], strict=True):
        part = read_csv(path)
        parts.append(part.assign(**own)[[*own, *part.columns]])
    write_csv(task.outputs["table"], pd.concat([part for part in parts if len(part)] or parts))


if __name__ == "__main__":
    start(run)
