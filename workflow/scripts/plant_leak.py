"""The control: a preference model's diagonal accuracy with training pictures among the test pictures."""

from dataclasses import dataclass

from wcst.experiments.leak import with_leak
from wcst.jobs.task import Task, start
from wcst.jobs.workbench import Workbench
from wcst.training.accuracy import unbiased_accuracy


@dataclass(frozen=True)
class Leak:
    share: float


def run(task: Task, leak: Leak) -> None:
    bench = Workbench(task)
    model, rows = bench.model(task.input("weights")), []
    for name, share in (("clean", 0.0), ("leaked (control)", leak.share)):
        test, reached = with_leak(bench.split.diagonal, bench.split.test, share, bench.seed)
        rows.append({"test": name, "share": reached, "accuracy": unbiased_accuracy(model, test)["diagonal"]})
    bench.write(rows)


if __name__ == "__main__":
    start(run)
