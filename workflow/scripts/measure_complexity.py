"""The narrowest model that memorises one cue."""

from dataclasses import dataclass
from typing import Any

from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Schedule, Workbench
from wcst.experiments.complexity.measure import complexity as narrowest


@dataclass(frozen=True)
class Complexity(Schedule):
    error: float
    widths: list[int]
    patience: int | None


def run(task: Task, complexity: Complexity, cue: str, narrowed: list[dict[str, Any]]) -> None:
    bench = Workbench(task)
    options = dict(zip(complexity.widths, narrowed, strict=True))
    data, test = bench.split.full.labelled_by(cue), (bench.split.test, cue)
    settings = bench.training(complexity, stop_below_error=complexity.error, patience=complexity.patience)
    found = narrowest(
        lambda w: bench.model(options=options[w]), data, list(options), settings, test=test, **bench.job
    )
    bench.write(found)


if __name__ == "__main__":
    start(run)
