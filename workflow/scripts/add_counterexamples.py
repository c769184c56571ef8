"""Preference runs with a growing share of off-diagonal pictures."""

from wcst.experiments.counterexamples import reachable, with_counterexamples
from wcst.pipeline.task import Task
from wcst.pipeline.workbench import Workbench
from wcst.training.accuracy import accuracy_rows


def run(task: Task) -> None:
    bench = Workbench(task)
    split, target = bench.split, task.settings["target"] or bench.measured_order()[-1]
    shares = reachable(task.settings["counterexamples"]["shares"], split.diagonal, split.full)

    def measure(share: float) -> list[dict[str, object]]:
        mixed = with_counterexamples(split.diagonal, split.full, target, share, bench.seed)
        count = int((~mixed.on_diagonal).sum())
        sizes = {"share": share, "pictures": count, "total": len(mixed)}
        return accuracy_rows(bench.preference(mixed, split), target=target, **sizes)

    found = bench.checkpoint.sweep(shares, measure, "shares")
    bench.write([row for rows in found for row in rows])
