"""Preference runs with a growing share of off-diagonal pictures."""

from wcst.engine.jobs.preference import epochs_used, has_learned, measured_order
from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.counterexamples.measure import reachable, with_counterexamples
from wcst.experiments.counterexamples.settings import Settings
from wcst.experiments.preference.settings import Schedule
from wcst.networks.training.accuracy import accuracy_rows, unbiased_accuracy
from wcst.networks.training.loop import train


def run(task: Task, preference: Schedule, counterexamples: Settings, target: str | None) -> None:
    bench = Workbench(task)
    split = bench.split
    taught = target or measured_order(task)[-1]
    settings = bench.training(epochs_used(task, preference.epochs), preference.batch_size)

    def measure(share: float) -> list[dict[str, object]]:
        mixed = with_counterexamples(split.diagonal, split.full, taught, share, bench.seed)
        model = bench.model()
        train(model, mixed, settings, **bench.job)
        sizes = {"share": share, "pictures": round(share * len(mixed)), "total": len(mixed)}
        return accuracy_rows(unbiased_accuracy(model, split.test), target=taught, **sizes)

    shares = reachable(counterexamples.shares, split.diagonal, split.full)
    found = bench.checkpoint.sweep(shares, measure, "shares")
    about_run = {"learned": has_learned(task)}
    bench.write([row | about_run for rows in found for row in rows])


if __name__ == "__main__":
    start(run)
