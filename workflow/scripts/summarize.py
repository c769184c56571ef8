"""An experiment's summary as CSV, Markdown and LaTeX."""

import importlib

from wcst.csvfile import read_csv
from wcst.pipeline.task import Task
from wcst.tables.formats import write_formats


def run(task: Task) -> None:
    module = importlib.import_module(task.settings["module"])
    tables = {role: read_csv(task.input(role)) for role in task.inputs}
    write_formats(module.summarize(**tables, **task.settings["options"]), task.outputs)
