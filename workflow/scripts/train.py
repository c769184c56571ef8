"""One preference run, which trains for longer if it has not learned its task."""

from collections.abc import Sequence

from wcst.data.splits.pairings import orders_as_text
from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.preference.measure import PreferenceRun, preference_run
from wcst.experiments.preference.settings import Settings
from wcst.experiments.repair import with_repairs
from wcst.networks.training.accuracy import accuracy_rows
from wcst.networks.training.settings import TrainSettings
from wcst.networks.training.weights import write_weights


def run(task: Task, preference: Settings, doublings: int, training_error: float) -> None:
    bench = Workbench(task)

    def train(settings: TrainSettings, longer: Sequence[int]) -> PreferenceRun:
        return preference_run(
            bench.model(),
            bench.split,
            settings,
            curve_points=preference.curve_points,
            curve_pictures=preference.curve_pictures,
            longer=longer,
            most_error=training_error,
            **bench.job,
        )

    planned = bench.training(preference.epochs, preference.batch_size)
    found = with_repairs(train, lambda tried: tried.learned, planned, doublings, bench.checkpoint)
    write_weights(task.outputs["weights"], found.model.state_dict())
    about_run = {
        "pairing": bench.split.pairing_in_words,
        "orders": orders_as_text(bench.split.orders),
        "training_error": found.training_error,
        "epochs": found.epochs,
        "learned": found.learned,
    }
    bench.write([row | about_run for row in accuracy_rows(found.accuracies)])
    bench.write(found.counts, "counts")
    curve = [row for epoch, seen in found.curve for row in accuracy_rows(seen, epoch=epoch)]
    bench.write([row | {"learned": found.learned} for row in curve], "curve")


if __name__ == "__main__":
    start(run)
