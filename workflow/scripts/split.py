"""The diagonal, full and test parts of one cue set."""

from typing import Any

from wcst.csvfile import write_csv
from wcst.data.splits.facts import describe_split
from wcst.data.splits.replicates import draw_replicate
from wcst.data.splits.settings import CueRule
from wcst.data.splits.split import write_split
from wcst.engine.jobs.splitting import load_cells
from wcst.engine.jobs.task import Task, start


def run(task: Task, outside: dict[str, CueRule], replicate: dict[str, Any] | None = None) -> None:
    dataset, cells, settings = load_cells(task)
    split = draw_replicate(dataset, cells, settings, **(replicate or {"seed": 0}))
    split.check_painters()
    write_split(split, task.outputs["split"])
    write_csv(task.outputs["table"], describe_split(split, cells.left_out, outside))


if __name__ == "__main__":
    start(run)
