"""What `wcst estimate` prints."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from wcst.config.schema import Config
from wcst.engine.estimate.costs import Work, costs, time_here, workers
from wcst.engine.staleness.job import Job

Jobs = Mapping[Job, tuple[str, Work]]
"""Each job's stage, which is the name of its rule's file, and its work."""


def counts(jobs: Jobs, stale: Collection[Job]) -> dict[str, Any]:
    """The JSON form, for which nothing is timed."""
    stages = {stage: _totals(jobs, members) for stage, members in _by_stage(jobs).items()}
    return _totals(jobs, jobs) | {"still_to_run": _totals(jobs, stale), "stages": stages}


def describe(config: Config, jobs: Jobs, stale: Collection[Job]) -> str:
    work_by_job = {job: work for job, (_, work) in jobs.items()}
    at_once = workers(config, work_by_job.values())
    machine = time_here(config, jobs, at_once)
    cost = costs(config, work_by_job, machine)

    def seconds(members: Collection[Job]) -> float:
        return sum(cost[job].seconds for job in members) / at_once

    def row(name: str, members: Collection[Job]) -> str:
        totals = _totals(jobs, members)
        megabytes = sum(cost[job].bytes for job in members) / 1e6
        images = f"{totals['trained']:16,}{totals['scored']:16,}"
        return f"{name:16}{len(members):6}{images}{megabytes:10,.0f}{seconds(members) / 3600:10,.3f}"

    lines = ["experiment        jobs  images trained   images scored   disk MB     hours"]
    lines += [row(stage, members) for stage, members in _by_stage(jobs).items()]
    lines.append(row("total", jobs))
    if len(stale) < len(jobs):
        lines.append(row("still to run", stale))
    total = duration(seconds(jobs))
    lines.append(
        f"About {total} in all on this machine ({machine.device}, {at_once} jobs at a time). "
        "The images trained on are an upper bound; the hours allow for runs that stop early."
    )
    return "\n".join(lines)


def duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} minutes" if seconds < 2 * 3600 else f"{seconds / 3600:,.0f} hours"


def _totals(jobs: Jobs, members: Collection[Job]) -> dict[str, int]:
    totals = {"jobs": len(members), "trained": 0, "trained_expected": 0, "scored": 0}
    for job in members:
        _, work = jobs[job]
        for kind in ("trained", "trained_expected", "scored"):
            totals[kind] += work[kind]
    return totals


def _by_stage(jobs: Jobs) -> dict[str, list[Job]]:
    stages = defaultdict(list)
    for job, (stage, _) in jobs.items():
        stages[stage].append(job)
    return stages
