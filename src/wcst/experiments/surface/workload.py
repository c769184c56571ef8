"""How much work its jobs are."""

from wcst.experiments.surface.settings import Settings
from wcst.experiments.workload import Sizes, Workload

_POINTS_IN_A_SEARCH = 7


def surface_workload(surface: Settings, sizes: Sizes) -> Workload:
    """One shard of the grid."""
    points = surface.points**2 / surface.shard_count
    return Workload(scored=points * (surface.pictures or sizes.diagonal))


def flatness_workload(surface: Settings, sizes: Sizes) -> Workload:
    points = _POINTS_IN_A_SEARCH * surface.directions
    return Workload(scored=points * (surface.pictures or sizes.diagonal))
