"""Linear probes of each cue, before and after training on the diagonal."""

from wcst.experiments.decodability import decodability
from wcst.jobs.task import Task, start
from wcst.jobs.workbench import Workbench
from wcst.training.accuracy import unbiased_accuracy
from wcst.training.inference import recompute_statistics


def run(task: Task) -> None:
    bench = Workbench(task)
    split, untrained, trained = bench.split, bench.model(), bench.model(task.input("weights"))
    recompute_statistics(untrained, split.diagonal)
    stages = {
        "before": decodability(untrained, split.full, split.test),
        "after": decodability(trained, split.full, split.test),
        "used": unbiased_accuracy(trained, split.test),
    }
    bench.write([{"stage": s, "cue": cue, "accuracy": stages[s][cue]} for s in stages for cue in split.cues])


if __name__ == "__main__":
    start(run)
