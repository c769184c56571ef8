"""How much work its jobs are."""

from wcst.experiments.path.settings import Settings
from wcst.experiments.workload import Sizes, Workload, at_most


def curve_workload(path: Settings, sizes: Sizes) -> Workload:
    return Workload(trained=path.epochs * sizes.diagonal, batch_size=path.batch_size, repairs="onward")


def walk_workload(path: Settings, sizes: Sizes) -> Workload:
    """Each point is measured twice: on the curve, and on the straight line."""
    statistics = at_most(path.pictures_for_statistics, sizes.solutions_training)
    a_point = 2 * (statistics + at_most(path.pictures, sizes.diagonal)) + sizes.test
    return Workload(scored=path.points * a_point, held=sizes.solutions_split)


def plane_workload(path: Settings, sizes: Sizes) -> Workload:
    """One shard of the plane's points."""
    statistics = at_most(path.pictures_for_statistics, sizes.solutions_training)
    losses = at_most(path.pictures, sizes.diagonal) + at_most(path.pictures, sizes.solutions_full)
    points = path.plane_points**2 / path.shard_count
    return Workload(scored=points * (statistics + losses), held=sizes.solutions_split)
