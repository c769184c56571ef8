"""An experiment's summary as CSV, Markdown and LaTeX."""

import importlib
from typing import Any

from wcst.csvfile import read_csv
from wcst.engine.jobs.task import Task, start
from wcst.figures.tables import write_formats


def run(task: Task, module: str, options: dict[str, Any], titles: dict[str, str] | None = None) -> None:
    """With `titles`, Markdown and LaTeX get the table that the module has `for_a_reader`."""
    tables, code = {role: read_csv(task.input(role)) for role in task.inputs}, importlib.import_module(module)
    summary = code.summarize(**tables, **options)
    write_formats(
        summary, task.outputs, summary if titles is None else code.for_a_reader(summary, titles, **tables)
    )


if __name__ == "__main__":
    start(run)
