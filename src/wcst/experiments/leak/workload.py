"""How much work its jobs are."""

from wcst.experiments.leak.settings import Settings
from wcst.experiments.workload import Sizes, Workload


def leak_workload(leak: Settings, sizes: Sizes) -> Workload:
    return Workload(scored=sizes.test)
