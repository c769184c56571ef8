"""How much work its jobs are."""

from wcst.experiments.counterexamples.settings import Settings
from wcst.experiments.workload import Sizes, Workload


def counterexamples_workload(counterexamples: Settings, sizes: Sizes) -> Workload:
    """A preference run for each share, with as many epochs as that of its seed took."""
    runs = len(counterexamples.shares)
    return Workload(
        trained=runs * sizes.preference_epochs * sizes.diagonal,
        scored=runs * (sizes.diagonal + sizes.test),
        batch_size=sizes.preference_batch_size,
        runs=runs,
        repairs="onward",
    )
