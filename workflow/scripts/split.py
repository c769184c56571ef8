"""The diagonal, full and test parts of one cue set."""

from wcst.csvfile import write_csv
from wcst.pipeline.loading import cue_rules, load_cells, load_dataset
from wcst.pipeline.task import Task
from wcst.splits.facts import describe_split
from wcst.splits.make import draw_split
from wcst.splits.split import write_split


def run(task: Task) -> None:
    dataset = load_dataset(task)
    cells, settings = load_cells(task, dataset)
    split = draw_split(dataset, cells, settings)
    write_split(split, task.outputs["split"])
    write_csv(
        task.outputs["table"], describe_split(split, cells.left_out, cue_rules(task.settings["outside"]))
    )
