"""An experiment's summary as CSV, Markdown and LaTeX."""

import importlib
from typing import Any

from wcst.csvfile import read_csv
from wcst.engine.jobs.task import Task, start
from wcst.figures.tables import write_formats


def run(task: Task, module: str, options: dict[str, Any]) -> None:
    tables = {role: read_csv(task.input(role)) for role in task.inputs}
    write_formats(importlib.import_module(module).summarize(**tables, **options), task.outputs)


if __name__ == "__main__":
    start(run)
