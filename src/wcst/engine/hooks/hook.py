"""What joins one of Snakemake's workflows to its `Run`."""

import atexit
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from snakemake.exceptions import InputFunctionException

from wcst.engine.hooks.describe import Describer, SnakemakeJob
from wcst.engine.hooks.quiet import Quiet
from wcst.engine.running.run import Run
from wcst.engine.staleness.job import Job
from wcst.errors import InputError
from wcst.home import Home
from wcst.progress import PROGRESS, QUIET


class Hook:
    def __init__(self, workflow: Any) -> None:
        self.workflow = workflow
        self.run = Run(workflow.is_main_process)
        self.jobs: dict[SnakemakeJob, Job] = {}
        """Our job for each of Snakemake's that has outputs. Only the main process has them."""
        self.scheduled: dict[SnakemakeJob, None] = {}
        """Those that have been handed to the scheduler, in order."""
        self.scheduler_said: dict[Any, str] = {}
        """Why SLURM ended each job or group that failed."""
        atexit.register(self.say_last_words)
        self.quiet = None
        if (mode := os.environ.get(QUIET)) and workflow.is_main_process:
            self.quiet = Quiet(self.run, lambda: workflow.dryrun, shows_progress=mode == PROGRESS)

    def say_last_words(self) -> None:
        if self.run.last_words:
            print(self.run.last_words, file=sys.stderr)

    def describer(self) -> Describer:
        """A new one, which sees the code and the sources as they are now."""
        return Describer(Home.installed(), [study.folder for study in self.run.studies])

    def begin(self) -> None:
        """Begin the run. After a checkpoint, extend it to the jobs that were added."""
        dag = self.workflow.dag
        new = [job for job in dag.needrun_jobs() if job in self.jobs and job not in self.scheduled]
        self.scheduled |= dict.fromkeys(new)
        side_files = [Path(file) for job in dag.jobs for file in (*job.log, job.benchmark) if file]
        self.run.begin([self.jobs[job] for job in new], self.workflow.non_local_exec, side_files)


def attach_hook(workflow: Any) -> Hook:
    """The workflow's hook. It gets one with its first study."""
    if not has_hook(workflow):
        workflow.wcst_hook = Hook(workflow)
    return hook_of(workflow)


def has_hook(workflow: Any) -> bool:
    return hasattr(workflow, "wcst_hook")


def hook_of(workflow: Any) -> Hook:
    return workflow.wcst_hook


def members(job_or_group: Any) -> list[SnakemakeJob]:
    return list(job_or_group) if job_or_group.is_group() else [job_or_group]


@contextmanager
def exiting_on_bad_input() -> Iterator[None]:
    """End Snakemake with an InputError's message alone. For any other error it shows the lines behind it."""
    try:
        yield
    except InputFunctionException as error:
        if not isinstance(error.__context__, InputError):
            raise
        raise SystemExit(f"error: {error.__context__}") from None
    except InputError as error:
        raise SystemExit(f"error: {error}") from None
