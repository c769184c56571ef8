"""How much work its jobs are."""

from wcst.experiments.basin.settings import Settings
from wcst.experiments.workload import Sizes, Workload

# A run that stops on entry usually takes under so many steps. Each check glances at a few pictures, and
# only a few checks go on to look at all.
_STEPS_TO_ENTRY = 125
_PICTURES_IN_A_GLANCE = 128
_LOOKS_AT_ALL = 3


def basin_workload(basin: Settings, sizes: Sizes) -> Workload:
    """One shard of the radii, with a run for each reading at each."""
    radii, readings = basin.radii / basin.shard_count, basin.readings(sizes.repeat)
    runs_to_entry = radii if "entry" in readings else 0
    runs_to_the_end = radii if "end" in readings else 0
    runs = runs_to_entry + runs_to_the_end

    whole_run = basin.epochs * sizes.diagonal
    until_entry = min(_STEPS_TO_ENTRY * basin.batch_size, whole_run)
    glances = _PICTURES_IN_A_GLANCE * _STEPS_TO_ENTRY / basin.check_every
    checks = 2 * (glances + _LOOKS_AT_ALL * sizes.diagonal)
    return Workload(
        trained=runs * whole_run,
        expected=runs_to_entry * until_entry + runs_to_the_end * whole_run,
        scored=runs * (2 * sizes.diagonal + sizes.test) + runs_to_entry * checks,
        batch_size=basin.batch_size,
    )
