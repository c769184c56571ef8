"""The narrowest model that memorises one cue."""

from typing import Any

from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.complexity.measure import complexity as narrowest
from wcst.experiments.complexity.settings import Settings


def run(task: Task, complexity: Settings, cue: str, narrowed: list[dict[str, Any]]) -> None:
    bench = Workbench(task)
    options = dict(zip(complexity.widths, narrowed, strict=True))
    data, test = bench.split.full.labelled_by(cue), (bench.split.test, cue)
    settings = bench.training(
        complexity.epochs,
        complexity.batch_size,
        stop_below_error=complexity.error,
        patience=complexity.patience,
    )
    found = narrowest(
        lambda w: bench.model(options=options[w]), data, list(options), settings, test=test, **bench.job
    )
    bench.write(found)


if __name__ == "__main__":
    start(run)
