"""How much work its jobs are."""

from wcst.experiments.complexity.settings import Settings
from wcst.experiments.workload import Sizes, Workload


def complexity_workload(complexity: Settings, sizes: Sizes) -> Workload:
    tries = len(complexity.widths).bit_length()  # Of a bisection, at most.
    every_try = tries * complexity.epochs * sizes.full
    return Workload(
        trained=every_try,
        expected=0.75 * every_try,  # One cue in four is learned at once.
        scored=tries * (2 * sizes.full + sizes.test),
        batch_size=complexity.batch_size,
        runs=tries,
    )
