"""Preference runs with a growing share of off-diagonal pictures."""

from wcst.engine.jobs.preference import measured_order, retrained
from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.counterexamples.measure import reachable, with_counterexamples
from wcst.experiments.counterexamples.settings import Settings
from wcst.experiments.preference.settings import Schedule
from wcst.networks.training.accuracy import accuracy_rows


def run(task: Task, preference: Schedule, counterexamples: Settings, target: str | None) -> None:
    bench = Workbench(task)
    split, taught = bench.split, target or measured_order(task)[-1]
    shares = reachable(counterexamples.shares, split.diagonal, split.full)

    def measure(share: float) -> list[dict[str, object]]:
        mixed = with_counterexamples(split.diagonal, split.full, taught, share, bench.seed)
        count = round(share * len(mixed))
        sizes = {"share": share, "pictures": count, "total": len(mixed)}
        return accuracy_rows(retrained(bench, preference, mixed, split.test), target=taught, **sizes)

    found = bench.checkpoint.sweep(shares, measure, "shares")
    bench.write([row for rows in found for row in rows])


if __name__ == "__main__":
    start(run)
