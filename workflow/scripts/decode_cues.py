"""Linear probes of each cue, before and after training on the diagonal."""

import pandas as pd

from wcst.engine.jobs.preference import has_learned
from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.decodability.measure import decodability
from wcst.networks.training.accuracy import unbiased_accuracy
from wcst.networks.training.inference import recompute_statistics


def run(task: Task) -> None:
    bench = Workbench(task)
    split = bench.split
    untrained, trained = bench.model(), bench.model(task.input("weights"))
    recompute_statistics(untrained, split.diagonal)
    stages = {
        "before": decodability(untrained, split.full, split.test),
        "after": decodability(trained, split.full, split.test),
        "used": unbiased_accuracy(trained, split.test),
    }
    rows = []
    for stage, accuracies in stages.items():
        rows += [{"stage": stage, "cue": cue, "accuracy": accuracies[cue]} for cue in split.cues]
    bench.write(pd.DataFrame(rows).assign(learned=has_learned(task)))


if __name__ == "__main__":
    start(run)
