"""Thumbnails for Figure 2, in a table so that the figure can be redrawn without the data."""

from wcst.csvfile import write_csv
from wcst.pipeline.loading import cue_rules, load_dataset
from wcst.pipeline.task import Task
from wcst.splits.thumbnails import thumbnails


def run(task: Task) -> None:
    settings = task.settings
    table = thumbnails(
        load_dataset(task), settings["samples"], cue_rules(settings["cues"]), settings["classes"]
    )
    write_csv(task.outputs["table"], table)
