"""The narrowest model that fits one cue."""

from typing import Any

from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.experiments.complexity.measure import complexity as narrowest
from wcst.experiments.complexity.settings import Fitting


def run(task: Task, complexity: Fitting, cue: str, narrowed: list[dict[str, Any]]) -> None:
    bench = Workbench(task)
    options = dict(zip(complexity.widths, narrowed, strict=True))
    stopping = {"stop_below_error": complexity.error, "patience": complexity.patience}
    found = narrowest(
        lambda width: bench.model(options=options[width]),
        bench.split.full.labelled_by(cue),
        complexity.widths,
        bench.training(complexity.epochs, complexity.batch_size, **stopping),
        test=(bench.split.test, cue),
        **bench.job,
    )
    bench.write(found)


if __name__ == "__main__":
    start(run)
