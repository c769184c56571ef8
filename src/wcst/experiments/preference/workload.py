"""How much work its jobs are."""

from wcst.experiments.preference.settings import Settings
from wcst.experiments.workload import Sizes, Workload, at_most

_STATISTICS_BATCH = 256


def training_workload(preference: Settings, sizes: Sizes) -> Workload:
    """One run. Each point of its learning curve scores some test pictures, and a batch for BatchNorm."""
    a_point = min(2 * at_most(preference.curve_pictures, sizes.test), sizes.test) + _STATISTICS_BATCH
    return Workload(
        trained=sizes.preference_epochs * sizes.diagonal,
        scored=sizes.diagonal + sizes.test + preference.curve_points * a_point,
        batch_size=preference.batch_size,
        repairs="onward" if sizes.preference_can_go_on else "afresh",
    )


def scoring_workload(preference: Settings, sizes: Sizes) -> Workload:
    """A model that came trained."""
    return Workload(scored=sizes.test)
