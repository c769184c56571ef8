"""One long table from many jobs' small ones, each row led by the labels of its job."""

import pandas as pd

from wcst.csvfile import read_csv, write_csv
from wcst.pipeline.task import Task


def run(task: Task) -> None:
    parts = []
    for labels, path in zip(task.settings["labels"], task.inputs["parts"], strict=True):
        part = read_csv(path)
        parts.append(part.assign(**labels)[[*labels, *part.columns]])
    write_csv(task.outputs["table"], pd.concat([part for part in parts if len(part)] or parts))
