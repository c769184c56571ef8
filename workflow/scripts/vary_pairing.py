"""Preference runs over the ways in which classes can meet on the diagonal."""

from wcst.experiments.pairing import pairings
from wcst.pipeline.loading import load_cells, load_dataset
from wcst.pipeline.task import Task
from wcst.pipeline.workbench import Workbench
from wcst.splits.make import draw_split
from wcst.training.accuracy import accuracy_rows


def run(task: Task) -> None:
    bench, dataset = Workbench(task), load_dataset(task)
    cells, settings = load_cells(task, dataset)
    orders = pairings(
        len(bench.split.cues), bench.split.classes, task.settings["pairing"]["most"], settings.seed
    )

    def measure(number: int) -> list[dict[str, object]]:
        split = draw_split(dataset, cells, settings, orders[number])
        meeting = "; ".join(" + ".join(names) for names in zip(*split.class_names.values(), strict=True))
        about = {"pairing": number, "classes": meeting, "pictures": len(split.diagonal)}
        return accuracy_rows(bench.preference(split.diagonal, split), **about)

    bench.write(
        [row for rows in bench.checkpoint.sweep(range(len(orders)), measure, "pairings") for row in rows]
    )
