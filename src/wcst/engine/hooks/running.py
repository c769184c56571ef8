"""Handing the whole run, and each job in it, from Snakemake to `Run`. `patches.py` installs these."""

import logging
import threading
from pathlib import Path
from typing import Any, NamedTuple

from snakemake.exceptions import RuleException, SpawnedJobError
from snakemake.logging import logger
from snakemake.shell import shell

from wcst.engine.hooks.describe import SnakemakeJob, inputs_of
from wcst.engine.hooks.hook import Hook, hook_of, members
from wcst.engine.jobs.runner import edited_meanwhile, explain
from wcst.engine.jobs.task import Task
from wcst.engine.running import warm
from wcst.engine.running.failures import cause
from wcst.engine.running.run import Failed
from wcst.engine.staleness.job import Job
from wcst.engine.staleness.syntax import parse
from wcst.errors import InputError
from wcst.home import Home


class _Launch(NamedTuple):
    """What `start_script` needs to know. Snakemake calls it deep inside `run_one`, and passes nothing on."""

    job: Job
    task: Task
    task_file: Path
    may_fork: bool


class _ThisThread(threading.local):
    launch: _Launch | None = None


_this_thread = _ThisThread()


def run_all(original: Any, scheduler: Any) -> bool:
    """Begin and end the `Run` around Snakemake's scheduler. Returns whether every job succeeded."""
    workflow = scheduler.workflow
    if not workflow.is_main_process or workflow.dryrun:
        return original(scheduler)
    hook = hook_of(workflow)
    logging.raiseExceptions = False  # A full disk is reported once.
    trouble = "The run stopped before its end. The same command goes on from here."
    try:
        hook.begin()
        if original(scheduler):
            trouble = ""
    except (OSError, InputError) as error:
        trouble = f"error: {explain(error)}"
    finally:
        if hook.quiet:
            hook.quiet.end()
        _end(hook, scheduler.failed, trouble)
    return not trouble


def _end(hook: Hook, failed_jobs_and_groups: Any, trouble: str) -> None:
    # --until and checkpoints take jobs out of the DAG.
    in_dag = set(hook.workflow.dag.jobs)
    jobs = {job: ours for job, ours in hook.jobs.items() if job in in_dag}
    failed = []
    for each in failed_jobs_and_groups:
        if failed_jobs := [jobs[job] for job in members(each) if job in jobs]:
            failed.append(Failed(failed_jobs, hook.scheduler_said.get(each, "")))
    hook.run.jobs = list(jobs.values())
    hook.run.end([jobs[job] for job in hook.scheduled if job in jobs], failed, trouble)


def run_one(original: Any, executor: Any, job: SnakemakeJob, *arguments: Any) -> None:
    """Have the `Run` perform a job. If it must compute, it calls back for Snakemake to run the command."""
    workflow = executor.workflow
    hook = hook_of(workflow)
    run = hook.run
    # A subprocess runs a `run:` block for the process that performs the job.
    if workflow.subprocess_exec or not job.output or not run.has_begun:
        original(executor, job, *arguments)
        return

    def command(task: Task, task_file: Path) -> None:
        may_fork = warm.may_fork(task.imports, run.studies[0].compute)
        _this_thread.launch = _Launch(ours, task, task_file, may_fork)
        try:
            original(executor, job, *arguments)
        except RuleException as error:
            raise error.__context__ or error from None
        finally:
            _this_thread.launch = None
        job.dag.handle_touch(job)  # An output that is marked `touch` must exist before it is recorded.

    try:
        paths = [path for paths in inputs_of(job).values() for path in paths]
        inputs = run.input_records(paths, patience=workflow.execution_settings.latency_wait)
        # The job is described again, from the files as they are now, so that an edit since is noticed.
        describer = hook.describer()
        ours = describer.describe(job, run.input_keys(inputs))
        in_shadow = {Path(file): Path(job.shadowed_path(file)) for file in job.output}
        written_at = {role: in_shadow[path] for role, path in ours.outputs.items()}
        run.perform(ours, inputs, describer.fingerprints, command, written_at, job.threads)
    except Exception as error:
        message = cause(error)
        run.handover.tell(Path(job.output[0]), message)
        logger.error(f"error in rule {job.rule.name}: {message}")
        raise SpawnedJobError() from None  # The one kind of error that Snakemake does not print again.


def start_script(original: Any, script: Any, command: str, **values: Any) -> Any:
    """Start a Python script through workflow/launch.py, unless it is a user's with its own environment."""
    launch = _this_thread.launch
    if not launch or not launch.job.script or not values.get("is_python_script"):
        return original(script, command, **values)
    job = launch.job
    if parse(script.source.encode()).fingerprint != parse(launch.job.script.read_bytes()).fingerprint:
        raise edited_meanwhile([launch.job.script.name])

    has_own_environment = script.conda_env or script.container_img
    if has_own_environment and not job.built_in:
        return original(script, command, **values)
    needs_shell = (
        has_own_environment
        or script.env_modules
        or script.shadow_dir
        or script.bench_record
        or shell._process_prefix
    )
    if job.built_in and launch.may_fork and not needs_shell:
        return warm.run(launch.task, launch.task_file, values["fname"], script.resources.get("tmpdir"))
    # With `exec`, a signal to the job reaches Python and not just its shell.
    command = "exec {py_exec:q} {launcher:q} {task_file:q} {fname:q}"
    return original(
        script, command, launcher=str(Home.installed().launcher), task_file=str(launch.task_file), **values
    )
