"""The diagonal, full and test parts of one cue set."""

from wcst.csvfile import write_csv
from wcst.jobs.splitting import load_cells
from wcst.jobs.task import Task, start
from wcst.splits.facts import describe_split
from wcst.splits.make import draw_split
from wcst.splits.settings import CueRule
from wcst.splits.split import write_split


def run(task: Task, outside: dict[str, CueRule]) -> None:
    dataset, cells, settings = load_cells(task)
    split = draw_split(dataset, cells, settings)
    write_split(split, task.outputs["split"])
    write_csv(task.outputs["table"], describe_split(split, cells.left_out, outside))


if __name__ == "__main__":
    start(run)
