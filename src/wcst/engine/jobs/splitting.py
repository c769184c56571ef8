"""The cells that a task's data set and settings give."""

from dataclasses import dataclass, field

from wcst.data.dataset import Dataset
from wcst.data.splits.cells import Cells, sort_into_cells
from wcst.data.splits.settings import CueRule, SplitSettings
from wcst.engine.jobs.task import Task


@dataclass(frozen=True)
class _CueSet:
    cues: list[str]
    classes: int | None
    predictivity: dict[str, float] = field(default_factory=dict)


def load_cells(task: Task) -> tuple[Dataset, Cells, SplitSettings]:
    dataset, cue_set = Dataset.open(task.input("images").parent), task.setting("cue_set", _CueSet)
    sizes = {
        "test_per_cell": task.settings["test_per_cell"],
        "min_per_cell": task.settings.get("min_per_cell", 1),
    }
    settings = SplitSettings(**task.setting("split", dict), **sizes, predictivity=cue_set.predictivity)
    rules = task.setting("cues", dict[str, CueRule])
    return dataset, sort_into_cells(dataset, cue_set.cues, rules, cue_set.classes, settings), settings
