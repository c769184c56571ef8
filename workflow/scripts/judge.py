"""Verdicts on the paper's claims."""

from wcst.csvfile import read_csv, write_csv
from wcst.engine.jobs.task import Task, start
from wcst.figures.sampled import with_samples
from wcst.results.claims.judge import judge


def run(task: Task, scale: dict[str, str], kinds: dict[str, str], titles: dict[str, str]) -> None:
    tables = {role: read_csv(task.input(role)) for role in task.inputs}
    counts = tables.pop("image_counts")
    notes = {name: with_samples(note, counts, kinds, titles) for name, note in scale.items()}
    for role, table in zip(("table", "cases", "comparisons"), judge(tables, notes), strict=True):
        write_csv(task.outputs[role], table)


if __name__ == "__main__":
    start(run)
