"""How much work its jobs are."""

from wcst.experiments.pairing.settings import Settings
from wcst.experiments.workload import Sizes, Workload


def pairing_workload(pairing: Settings, sizes: Sizes) -> Workload:
    """A preference run for each pairing."""
    return Workload(
        trained=pairing.most * sizes.preference_epochs * sizes.diagonal,
        scored=pairing.most * (sizes.diagonal + sizes.test),
        batch_size=sizes.preference_batch_size,
    )
