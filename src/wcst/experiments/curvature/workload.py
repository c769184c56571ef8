"""How much work its jobs are."""

from wcst.experiments.curvature.settings import Settings
from wcst.experiments.workload import Sizes, Workload, at_most

_PASSES_IN_A_HESSIAN_PRODUCT = 12
_STATISTICS_BATCH = 256


def curvature_workload(curvature: Settings, sizes: Sizes) -> Workload:
    """One shard of the radii. Each pair takes two losses at each radius, and one at the centre."""
    losses = curvature.pairs * (2 * curvature.radii / curvature.shard_count + 1)
    return Workload(scored=losses * _sample(curvature, sizes), held=sizes.solutions_split)


def hessian_workload(curvature: Settings, sizes: Sizes) -> Workload:
    return Workload(
        scored=_PASSES_IN_A_HESSIAN_PRODUCT * curvature.hessian_probes * _sample(curvature, sizes),
        batch_size=_STATISTICS_BATCH,
        has_second_derivatives=True,
        held=sizes.solutions_split,
    )


def _sample(curvature: Settings, sizes: Sizes) -> int:
    return at_most(curvature.sample, at_most(curvature.pictures, sizes.solutions_training))
