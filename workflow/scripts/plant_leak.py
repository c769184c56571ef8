"""The control: a preference model's diagonal accuracy with training pictures among the test pictures."""

from wcst.engine.jobs.splitting import load_cells
from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.leak.measure import copied_share, with_crop_part1, with_leak
from wcst.experiments.leak.settings import Settings
from wcst.networks.training.accuracy import unbiased_accuracy


def run(task: Task, leak: Settings, kind: str) -> None:
    bench, leaked = Workbench(task), leak.share
    if leaked is None:
        dataset, cells, settings = load_cells(task)
        files = with_crop_part1(dataset.table) if kind == "utkface" else dataset.table
        leaked = copied_share(files, cells, settings.train_share)
    model, rows = bench.model(task.input("weights")), []
    for name, share in (("clean", 0.0), ("leaked (control)", leaked)):
        test, reached = with_leak(bench.split.diagonal, bench.split.test, share, bench.seed)
        rows.append({"test": name, "share": reached, "accuracy": unbiased_accuracy(model, test)["diagonal"]})
    bench.write(rows)


if __name__ == "__main__":
    start(run)
