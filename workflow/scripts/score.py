"""The accuracies of a model that the user has trained already."""

from wcst.data.splits.pairings import orders_as_text
from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.networks.training.accuracy import accuracy_of, accuracy_rows, predict, prediction_counts
from wcst.networks.training.foreign import load_foreign_weights


def run(task: Task) -> None:
    bench = Workbench(task)
    model, test = bench.model(), bench.split.test
    if "weights" in task.sources:
        load_foreign_weights(model, task.sources["weights"])
    predicted = predict(model, test)
    pairing = {"pairing": bench.split.pairing_in_words, "orders": orders_as_text(bench.split.orders)}
    bench.write([row | pairing for row in accuracy_rows(accuracy_of(test, predicted))])
    bench.write(prediction_counts(test, predicted), "counts")


if __name__ == "__main__":
    start(run)
