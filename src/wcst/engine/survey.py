"""A study's jobs and what is left to do, as Snakemake would find them, with nothing run."""

import atexit
import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from snakemake.api import SnakemakeApi
from snakemake.exceptions import RuleException
from snakemake.settings.types import ConfigSettings, OutputSettings, ResourceSettings
from snakemake_interface_common.exceptions import WorkflowError

from wcst.config.load import read_study, study_files
from wcst.config.schema import Config
from wcst.engine.command import STUDIES, read_overrides
from wcst.engine.hooks.hook import Hook, has_hook, hook_of
from wcst.engine.hooks.study import stage_of
from wcst.engine.provenance.paths import with_paths
from wcst.engine.provenance.records import LAST_STUDY, STUDY, WORK, last_places
from wcst.engine.running import protect
from wcst.engine.staleness.job import Job
from wcst.engine.staleness.judge import Causes
from wcst.errors import InputError
from wcst.files import read_json, write_json
from wcst.home import Home

_KINDS_OF_WORK = ("trained", "trained_expected", "scored", "mem_mb", "gpu_mb")


class Survey:
    def __init__(self, hook: Hook) -> None:
        self._hook = hook
        self.study: Config = hook.run.studies[0]
        self.jobs: list[Job] = hook.run.jobs
        """Each after the makers of its inputs."""
        self.stale: Causes = hook.run.stale

    @property
    def work(self) -> dict[Job, tuple[str, dict[str, int]]]:
        """For each job the name of its rule's file, and the images and memory that its resources give."""
        return {
            ours: (stage_of(job.rule), {kind: job.resources.get(kind, 0) for kind in _KINDS_OF_WORK})
            for job, ours in self._hook.jobs.items()
        }

    def require_sources(self) -> None:
        self._hook.run.require_sources()

    def recover(self) -> None:
        """Put back what a run that was killed had deleted."""
        for job in self.jobs:
            if job.unfinished_mark.exists():
                protect.put_back(job, self._hook.run.store(job))


def survey(files: Sequence[Path], snakefile: Path | None = None, assignments: Sequence[str] = ()) -> Survey:
    """`files` override config.yaml, and `assignments` override those as Snakemake's --config does."""
    snakefile = snakefile or Home.installed().folder / "Snakefile"
    config = ConfigSettings(config=read_overrides(assignments), config_args=list(assignments))
    quiet = OutputSettings(
        log_level_override=logging.ERROR, enable_file_logging=False, skip_plugin_handlers=True
    )
    os.environ[STUDIES] = json.dumps(list(map(str, files)))
    try:
        with SnakemakeApi(quiet) as api:
            workflow = _with_dag(api.workflow(ResourceSettings(cores=1), config, snakefile=snakefile))
    finally:
        del os.environ[STUDIES]
    if not has_hook(workflow):
        raise InputError(f"{snakefile} does not use wcst's rules. Name one that does.")
    atexit.unregister(hook_of(workflow).say_last_words)
    return Survey(hook_of(workflow))


def survey_by_names(names: Sequence[str], snakefile: Path | None, assignments: Sequence[str]) -> Survey:
    """`names` are built-in studies and files. The first may also be a folder of results."""
    folder = _folder_of_results(names[0]) if names else None
    if not folder:
        return survey(study_files(names, Home.here())[1:], snakefile, assignments)
    with TemporaryDirectory() as scratch:
        file = Path(scratch, f"settings of {folder.name}")
        write_json(file, _study_last_run_in(folder) | {"name": folder.name})
        return survey([file, *study_files(names[1:], Home.here())[1:]], snakefile, assignments)


def _with_dag(workflow_api: Any) -> Any:
    """The workflow, with the DAG of its default target built and judged."""
    try:
        workflow_api.dag()
        workflow = workflow_api._workflow
        workflow._prepare_dag(forceall=False, ignore_incomplete=True, lock_warn_only=True)
        workflow._build_dag()
    except (WorkflowError, RuleException, SystemExit) as error:
        raise InputError(str(error).removeprefix("error: ")) from None
    return workflow


def _folder_of_results(name: str) -> Path | None:
    """The folder that a name means, unless a study's file has that name."""
    try:
        study_files([name], Home.here())
    except InputError:
        for folder in (Path(name), Path("results", name)):
            if folder.is_dir():
                return folder.absolute()
    return None


def _study_last_run_in(folder: Path) -> dict[str, Any]:
    of_last_run = folder / WORK / LAST_STUDY
    of_report = folder / WORK / STUDY
    of_export = folder / "study.yaml"
    if not any(file.is_file() for file in (of_last_run, of_report, of_export)):
        raise InputError(
            f"{folder} holds no study's settings. Name a folder like results/demo, or the study's files."
        )
    if folder.parent.resolve() != Path("results").resolve():
        raise InputError(
            f"{folder} is not in this folder's results/. Run this where the study ran, or copy it here."
        )
    if of_last_run.is_file():
        return read_json(of_last_run)
    if of_report.is_file():  # An earlier release kept only this, which has no paths.
        places = last_places(folder)
        store = {"compute": {"store": places["compute.store"]}} if "compute.store" in places else {}
        return with_paths(read_json(of_report), places) | store
    return read_study(of_export)
