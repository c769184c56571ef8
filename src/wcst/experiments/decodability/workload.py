"""How much work its jobs are."""

from wcst.experiments.decodability.settings import Settings
from wcst.experiments.workload import Sizes, Workload


def decoding_workload(decodability: Settings, sizes: Sizes) -> Workload:
    """The untrained model, the trained one's hidden layer, and its outputs."""
    return Workload(scored=3 * (sizes.diagonal + sizes.full + sizes.test))
