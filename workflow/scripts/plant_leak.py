"""The control: a preference model's diagonal accuracy with training pictures among the test pictures."""

from wcst.experiments.leak import with_leak
from wcst.pipeline.task import Task
from wcst.pipeline.workbench import Workbench
from wcst.training.accuracy import unbiased_accuracy


def run(task: Task) -> None:
    bench = Workbench(task)
    model, rows = bench.model(task.input("weights")), []
    for name, share in (("clean", 0.0), ("leaked (control)", task.settings["leak"]["share"])):
        test, reached = with_leak(bench.split.diagonal, bench.split.test, share, bench.seed)
        rows.append({"test": name, "share": reached, "accuracy": unbiased_accuracy(model, test)["diagonal"]})
    bench.write(rows)
