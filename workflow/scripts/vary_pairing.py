"""Preference runs over the ways in which classes can meet on the diagonal."""

from wcst.data.splits.make import draw_split
from wcst.engine.jobs.preference import retrained
from wcst.engine.jobs.splitting import load_cells
from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.pairing.measure import pairings
from wcst.experiments.pairing.settings import Settings
from wcst.experiments.preference.settings import Schedule
from wcst.networks.training.accuracy import accuracy_rows


def run(task: Task, preference: Schedule, pairing: Settings) -> None:
    bench = Workbench(task)
    dataset, cells, settings = load_cells(task)
    orders = pairings(len(bench.split.cues), bench.split.classes, pairing.most, settings.seed)

    def measure(number: int) -> list[dict[str, object]]:
        split = draw_split(dataset, cells, settings, orders[number])
        meeting = "; ".join(" + ".join(names) for names in zip(*split.class_names.values(), strict=True))
        about = {"pairing": number, "classes": meeting, "pictures": len(split.diagonal)}
        return accuracy_rows(retrained(bench, preference, split.diagonal, split.test), **about)

    bench.write(
        [row for rows in bench.checkpoint.sweep(range(len(orders)), measure, "pairings") for row in rows]
    )


if __name__ == "__main__":
    start(run)
