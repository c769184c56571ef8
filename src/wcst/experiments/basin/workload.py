"""How much work its jobs are."""

from wcst.experiments.basin.settings import Settings
from wcst.experiments.workload import Sizes, Workload, at_most

# A run that stops on entry usually takes under so many steps. Each check glances at a few pictures, and
# only a few checks go on to look at all.
_STEPS_TO_ENTRY = 125
_PICTURES_IN_A_GLANCE = 128
_LOOKS_AT_ALL = 3


def basin_workload(basin: Settings, sizes: Sizes) -> Workload:
    """A run for each reading at each radius. The bisections take the first reading alone."""
    readings = basin.readings(sizes.repeat)
    by_reading = dict.fromkeys(readings, len(basin.grid(sizes.repeat)))
    by_reading[readings[0]] += basin.bisections
    runs_to_entry, runs_to_the_end = by_reading.get("entry", 0), by_reading.get("end", 0)
    runs = runs_to_entry + runs_to_the_end

    whole_run = basin.epochs * sizes.diagonal
    until_entry = min(_STEPS_TO_ENTRY * basin.batch_size, whole_run)
    glances = _PICTURES_IN_A_GLANCE * until_entry / basin.batch_size / basin.check_every
    checks = 2 * (glances + _LOOKS_AT_ALL * sizes.diagonal)
    checks += at_most(basin.statistics_pictures, sizes.solutions_training) + sizes.diagonal
    return Workload(
        trained=runs * whole_run,
        expected=runs_to_entry * until_entry + runs_to_the_end * whole_run,
        scored=runs * (2 * sizes.diagonal + sizes.test) + runs_to_entry * checks,
        batch_size=basin.batch_size,
        runs=runs,
        held=sizes.solutions_split,
    )
