"""The control: a preference model's diagonal accuracy with training pictures among the test pictures."""

import pandas as pd

from wcst.engine.jobs.preference import has_learned
from wcst.engine.jobs.splitting import load_cells
from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.leak.measure import copied_share, with_crop_part1, with_leak
from wcst.experiments.leak.settings import Settings
from wcst.networks.training.accuracy import unbiased_accuracy


def run(task: Task, leak: Settings, kind: str) -> None:
    bench = Workbench(task)
    model = bench.model(task.input("weights"))
    leaked = leak.share or share_that_copies_leak(task, kind)
    rows = []
    for name, share in (("clean", 0.0), ("leaked (control)", leaked)):
        test, reached = with_leak(bench.split.diagonal, bench.split.test, share, bench.seed)
        rows.append({"test": name, "share": reached, "accuracy": unbiased_accuracy(model, test)["diagonal"]})
    bench.write(pd.DataFrame(rows).assign(learned=has_learned(task)))


def share_that_copies_leak(task: Task, kind: str) -> float:
    dataset, cells, settings = load_cells(task)
    files = with_crop_part1(dataset.table) if kind == "utkface" else dataset.table
    return copied_share(files, cells, settings.train_share)


if __name__ == "__main__":
    start(run)
