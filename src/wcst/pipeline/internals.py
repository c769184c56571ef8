"""All that wcst does to Snakemake without a documented way. It is why Snakemake's version is pinned."""

from collections.abc import Iterable
from typing import Any

_DEFAULT_RATE = (100, 1)


def force(workflow: Any, paths: Iterable[str]) -> None:
    """The only way to tell Snakemake of a reason to rerun that it cannot see."""
    workflow.dag.forcefiles.update(paths)


def mend_settings(workflow: Any) -> None:
    """For input functions to call: the settings do not exist yet while the Snakefile loads."""
    if not workflow.is_main_process and workflow.execution_settings:
        # Snakemake does not pass --keep-going into a pack, where one failure would then stop the rest.
        workflow.execution_settings.keep_going = True
    rate = workflow.scheduling_settings and workflow.scheduling_settings.max_jobs_per_timespan
    if rate and (rate.max_jobs, rate.timespan) == _DEFAULT_RATE:
        # No study reaches this limit. Yet under it, each finished job leaves a timer that wakes the
        # scheduler every second for good, and 150 of them take a third of a core.
        workflow.scheduling_settings.max_jobs_per_timespan = None
