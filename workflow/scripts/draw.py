"""One figure as PNG and PDF."""

from typing import Any

from wcst.csvfile import read_csv
from wcst.engine.jobs.task import Task, start
from wcst.figures.drawing import draw
from wcst.figures.style import Style


def run(
    task: Task, module: str, style: dict[str, Any], context: dict[str, Any], options: dict[str, Any]
) -> None:
    tables = {role: read_csv(task.input(role)) for role in task.inputs}
    look = Style(**style, **context)
    with look.applied():
        look.save(draw(module, look, tables, options), task.outputs.values(), task.key)


if __name__ == "__main__":
    start(run)
