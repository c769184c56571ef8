"""A study's jobs and what is left to do, as Snakemake would find them, with nothing run."""

import json
import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from snakemake.api import SnakemakeApi
from snakemake.settings.types import OutputSettings, ResourceSettings

from wcst.config.schema import Config
from wcst.engine.pipeline import internals, protect
from wcst.engine.pipeline.command import STUDIES
from wcst.engine.pipeline.run import Run
from wcst.engine.staleness.job import Job
from wcst.engine.staleness.judge import Causes, unfinished_mark
from wcst.home import Home


@dataclass(frozen=True)
class Survey:
    run: Run
    stage_and_work: Callable[[Job], tuple[str, dict[str, int]]]

    @property
    def study(self) -> Config:
        return self.run.studies[0]

    @property
    def jobs(self) -> list[Job]:
        """Each after its inputs."""
        return list(self.run.jobs.values())

    @property
    def work(self) -> dict[Job, tuple[str, dict[str, int]]]:
        return {job: self.stage_and_work(job) for job in self.jobs}

    @property
    def stale(self) -> Causes:
        return self.run.stale

    def recover(self) -> None:
        """Put back what a run that was killed had deleted."""
        for job in self.jobs:
            if unfinished_mark(job).exists():
                protect.put_back(job, self.run.store(job))


def survey(studies: Sequence[Path], snakefile: Path | None = None) -> Survey:
    os.environ[STUDIES] = json.dumps(list(map(str, studies)))
    output = OutputSettings(
        log_level_override=logging.ERROR, enable_file_logging=False, skip_plugin_handlers=True
    )
    try:
        with SnakemakeApi(output) as api:
            snakefile = snakefile or Home.installed().folder / "Snakefile"
            hook = internals.build_dag(api.workflow(ResourceSettings(cores=1), snakefile=snakefile))
    finally:
        del os.environ[STUDIES]
    theirs = {hook.run.jobs[call]: job for job, call in hook.calls.items()}
    return Survey(hook.run, lambda job: internals.stage_and_work(theirs[job]))
