"""How much work its jobs are."""

from wcst.experiments.complexity.settings import Settings
from wcst.experiments.workload import Sizes, Workload


def complexity_workload(complexity: Settings, sizes: Sizes) -> Workload:
    widths = len(complexity.widths)
    every_width = widths * complexity.epochs * sizes.full
    return Workload(
        trained=every_width,
        expected=0.75 * every_width,  # One cue in four is learned at once.
        scored=widths * (2 * sizes.full + sizes.test),
        batch_size=complexity.batch_size,
    )
