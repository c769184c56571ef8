"""One figure as PNG and PDF."""

import importlib

from wcst.csvfile import read_csv
from wcst.figures.style import Style
from wcst.pipeline.task import Task


def run(task: Task) -> None:
    module = importlib.import_module(task.settings["module"])
    tables = {role: read_csv(task.input(role)) for role in task.inputs}
    style = Style(**task.settings["style"], **task.settings["context"])
    with style.applied():
        figure = module.draw(style, **tables, **task.settings["options"])
        style.save(figure, task.outputs.values(), task.key)
