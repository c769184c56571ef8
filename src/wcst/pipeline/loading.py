"""A task's data, as the library's objects."""

from collections.abc import Mapping
from typing import Any

from wcst.data.dataset import Dataset
from wcst.data.images import StoredImages
from wcst.pipeline.task import Task
from wcst.splits.cells import Cells, sort_into_cells
from wcst.splits.settings import CueRule, SplitSettings
from wcst.splits.split import Split, read_split


def load_dataset(task: Task) -> Dataset:
    return Dataset.open(task.input("images").parent)


def load_split(task: Task) -> Split:
    return read_split(task.input("split"), StoredImages(task.input("images")))


def cue_rules(rules: Mapping[str, Any]) -> dict[str, CueRule]:
    return {cue: CueRule(**rule) for cue, rule in rules.items()}


def load_cells(task: Task, dataset: Dataset) -> tuple[Cells, SplitSettings]:
    sizes = {
        "test_per_cell": task.settings["test_per_cell"],
        "min_per_cell": task.settings.get("min_per_cell", 1),
    }
    settings = SplitSettings(**task.settings["split"], **sizes)
    cue_set, rules = task.settings["cue_set"], cue_rules(task.settings["cues"])
    return sort_into_cells(dataset, cue_set["cues"], rules, cue_set["classes"], settings), settings
