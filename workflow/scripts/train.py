"""One preference run: train on the diagonal, and score every cue."""

import numpy as np

from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.preference.settings import Settings
from wcst.networks.training.accuracy import (
    accuracy_of,
    accuracy_rows,
    predict,
    prediction_counts,
    unbiased_accuracy,
)
from wcst.networks.training.inference import recompute_statistics
from wcst.networks.training.loop import train
from wcst.networks.training.weights import write_weights


def run(task: Task, preference: Settings) -> None:
    bench = Workbench(task)
    model, split, settings = (
        bench.model(),
        bench.split,
        bench.training(preference.epochs, preference.batch_size),
    )
    # Most of the change comes early, so the points crowd there.
    epochs = np.rint(np.linspace(0, 1, preference.curve_points) ** 1.5 * settings.epochs)
    subset = split.test.thinned(preference.curve_pictures)

    def watch(epoch: int) -> dict[str, float] | None:
        if epoch not in epochs:
            return None
        recompute_statistics(model, split.diagonal, most_batches=1)
        return unbiased_accuracy(model, subset)

    history = train(model, split.diagonal, settings, watch=watch, **bench.job)
    predicted = predict(model, split.test)
    write_weights(task.outputs["weights"], model.state_dict())
    bench.write(accuracy_rows(accuracy_of(split.test, predicted)))
    bench.write(prediction_counts(split.test, predicted), "counts")
    bench.write([row for epoch, seen in history.watched for row in accuracy_rows(seen, epoch=epoch)], "curve")


if __name__ == "__main__":
    start(run)
