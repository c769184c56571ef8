"""What `wcst estimate` prints."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from wcst.config.schema import Config
from wcst.estimate.costs import Work, costs, workers
from wcst.staleness.job import Job


def describe(config: Config, jobs: Mapping[Job, tuple[str, Work]], stale: Collection[Job]) -> str:
    """`jobs` has each job's stage and its work."""
    at_once = workers(config)
    machine, cost = costs(config, {job: work for job, (_, work) in jobs.items()})

    def line(name: str, members: Collection[Job]) -> str:
        trained, scored = (sum(jobs[job][1][kind] for job in members) for kind in ("trained", "scored"))
        megabytes = sum(cost[job].bytes for job in members) / 1e6
        hours = sum(cost[job].seconds for job in members) / at_once / 3600
        return f"{name:16}{len(members):6}{trained:16,}{scored:16,}{megabytes:10,.0f}{hours:10,.3f}"

    by_experiment = defaultdict(list)
    for job, (stage, _) in jobs.items():
        by_experiment[stage].append(job)
    minutes = sum(each.seconds for each in cost.values()) / at_once / 60
    total = f"{minutes:.0f} minutes" if minutes < 120 else f"{minutes / 60:,.0f} hours"
    return "\n".join(
        [
            "experiment        jobs  images trained   images scored   disk MB     hours",
            *(line(name, members) for name, members in by_experiment.items()),
            line("total", jobs),
            *([line("still to run", stale)] if len(stale) < len(jobs) else []),
            f"About {total} in all on this machine ({machine.device}, {at_once} jobs at a time). "
            "The counts of images are upper bounds.",
        ]
    )
