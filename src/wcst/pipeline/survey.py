"""A study's plan together with what is left to do."""

from dataclasses import dataclass
from pathlib import Path

from wcst.config.schema import Config
from wcst.home import Home
from wcst.pipeline.staleness import stale_jobs
from wcst.plan.data import download_path, missing_source
from wcst.plan.job import Job
from wcst.plan.study import plan


@dataclass(frozen=True)
class Survey:
    root: Path
    jobs: dict[str, Job]
    stale: dict[str, list[str]]
    downloads: dict[str, dict[str, str]]

    @property
    def pending_downloads(self) -> list[str]:
        needed = {path for name in self.stale for path in self.jobs[name].locations.values()}
        return [path for path in self.downloads if path in needed and not Path(path).exists()]

    def require_sources(self) -> None:
        """Records stand in for an absent source only until a job has to read it."""
        for job in (self.jobs[name] for name in self.stale):
            for role, location in job.locations.items():
                if location not in self.downloads and not Path(location).expanduser().exists():
                    raise missing_source(job.sources[role]["key"], location)


def survey(config: Config, home: Home) -> Survey:
    planner, downloads = plan(config, home), {}
    for name in config.run.datasets:
        dataset = config.datasets[name]
        if dataset.download and (path := download_path(planner, dataset)):
            others = "to `rendered`, or " if dataset.kind == "dsprites" else ""
            way_out = f"Set datasets.{name}.source {others}to the path of a local copy."
            if not others:
                way_out += " With no data at all, `wcst run demo` uses `rendered` dSprites."
            downloads[str(path)] = dataset.download.model_dump() | {"way_out": way_out}
    return Survey(planner.root, planner.jobs, stale_jobs(planner.root, planner.jobs.values()), downloads)
