"""What `wcst estimate` prints."""

from collections import defaultdict

import typer

from wcst.config.schema import Config
from wcst.pipeline.costs import costs, workers
from wcst.pipeline.survey import Survey
from wcst.plan.job import Job


def describe(config: Config, survey: Survey) -> str:
    typer.echo("Timing each model on this machine…", err=True)
    jobs, at_once = list(survey.jobs.values()), workers(config)
    machine, cost = costs(config, jobs)

    def line(name: str, members: list[Job]) -> str:
        trained, scored = (sum(job.work.get(kind, 0) for job in members) for kind in ("trained", "scored"))
        megabytes = sum(cost[job.id].bytes for job in members) / 1e6
        hours = sum(cost[job.id].seconds for job in members) / at_once / 3600
        return f"{name:16}{len(members):6}{trained:16,}{scored:16,}{megabytes:10,.0f}{hours:10,.3f}"

    by_experiment = defaultdict(list)
    for job in jobs:
        by_experiment[job.experiment].append(job)
    stale = [survey.jobs[name] for name in survey.stale]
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
