"""What `wcst estimate` prints."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from wcst.config.schema import Config
from wcst.engine.estimate.costs import Work, costs, time_here, workers
from wcst.engine.staleness.job import Job

Jobs = Mapping[Job, tuple[str, Work]]
"""Each job's stage and its work."""


def counts(jobs: Jobs, stale: Collection[Job]) -> dict[str, Any]:
    stages = {name: _counted(jobs, members) for name, members in _by_stage(jobs).items()}
    return _counted(jobs, jobs) | {"still_to_run": _counted(jobs, stale), "stages": stages}


def describe(config: Config, jobs: Jobs, stale: Collection[Job]) -> str:
    at_once, machine = workers(config), time_here(config, jobs)
    cost = costs(config, {job: work for job, (_, work) in jobs.items()}, machine)

    def line(name: str, members: Collection[Job]) -> str:
        trained, scored = (_counted(jobs, members)[kind] for kind in ("trained", "scored"))
        megabytes = sum(cost[job].bytes for job in members) / 1e6
        hours = sum(cost[job].seconds for job in members) / at_once / 3600
        return f"{name:16}{len(members):6}{trained:16,}{scored:16,}{megabytes:10,.0f}{hours:10,.3f}"

    total = duration(sum(each.seconds for each in cost.values()) / at_once)
    return "\n".join(
        [
            "experiment        jobs  images trained   images scored   disk MB     hours",
            *(line(name, members) for name, members in _by_stage(jobs).items()),
            line("total", jobs),
            *([line("still to run", stale)] if len(stale) < len(jobs) else []),
            f"About {total} in all on this machine ({machine.device}, {at_once} jobs at a time). "
            "The images trained on are an upper bound; the hours allow for runs that stop early.",
        ]
    )


def duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:,.0f} hours"


def _counted(jobs: Jobs, members: Collection[Job]) -> dict[str, int]:
    kinds = "trained", "trained_expected", "scored"
    return {"jobs": len(members)} | {kind: sum(jobs[job][1][kind] for job in members) for kind in kinds}


def _by_stage(jobs: Jobs) -> dict[str, list[Job]]:
    stages = defaultdict(list)
    for job, (stage, _) in jobs.items():
        stages[stage].append(job)
    return stages
