"""What happens around the run, and around each job."""

import logging
import threading
from pathlib import Path
from typing import Any

from snakemake.exceptions import RuleException, SpawnedJobError
from snakemake.executors.local import Executor
from snakemake.jobs import GroupJob, Job
from snakemake.logging import logger
from snakemake.scheduling.job_scheduler import JobScheduler
from snakemake.script import PythonScript
from snakemake.shell import shell

from wcst.engine.jobs.runner import edited_meanwhile, explain
from wcst.engine.pipeline import warm
from wcst.engine.pipeline.failures import cause
from wcst.engine.pipeline.internals.calls import call_of
from wcst.engine.pipeline.internals.hook import wrap
from wcst.engine.staleness.syntax import parse
from wcst.errors import InputError
from wcst.home import Home

_running = threading.local()
"""The `ticket`, `call` and `imports` of the job that a thread runs, and whether it `may_fork`."""


def install() -> None:
    wrap(JobScheduler, "schedule", _schedule)
    wrap(Executor, "cached_or_run", _cached_or_run)
    wrap(PythonScript, "_execute_cmd", _execute_cmd, workflow=None)
    for owner in (Job, GroupJob):
        wrap(owner, "log_error", _log_error, "dag.workflow")


def _schedule(usual: Any, scheduler: Any) -> bool:
    hook, workflow = scheduler.workflow.wcst, scheduler.workflow
    if not workflow.is_main_process or workflow.dryrun or workflow.touch:
        return usual(scheduler)
    logging.raiseExceptions = False  # A full disk is reported once.
    trouble = "The run stopped before its end. The same command goes on from here."
    try:
        hook.begin()
        trouble = "" if usual(scheduler) else trouble
    except (OSError, InputError) as error:
        trouble = f"error: {explain(error)}"
    finally:
        failed = {
            hook.calls[job]: (hook.said.get(unit, ""), str(job.log[0]) if job.log else None)
            for unit in scheduler.failed
            for job in (unit if unit.is_group() else [unit])
            if job in hook.calls
        }
        in_dag = hook.calls.keys() & workflow.dag.jobs  # --until and checkpoints take jobs out.
        hook.run.jobs = {call: hook.run.jobs[call] for job, call in hook.calls.items() if job in in_dag}
        hook.run.end([hook.calls[job] for job in hook.scheduled if job in in_dag], failed, trouble)
    return not trouble


def _log_error(usual: Any, job: Any, msg: str | None = None, **details: Any) -> None:
    job.dag.workflow.wcst.said[job] = msg or ""
    usual(job, msg, **details)


def _cached_or_run(usual: Any, executor: Any, job: Job, *arguments: Any) -> None:
    workflow = executor.workflow
    if workflow.subprocess_exec or not job.output or not workflow.wcst.run.frozen:
        return usual(executor, job, *arguments)

    def work(ticket: Path, imports: set[str]) -> None:
        _running.ticket, _running.call, _running.imports = ticket, call, imports
        _running.may_fork = warm.serves(imports, workflow.wcst.run.studies[0].compute)
        try:
            usual(executor, job, *arguments)
        except RuleException as error:
            raise error.__context__ or error from None
        finally:
            _running.ticket = None
        job.dag.handle_touch(job)

    call = call_of(job)
    written = {Path(file): Path(job.shadowed_path(file)) for file in job.output}
    places = {role: written[path] for role, path in call.outputs.items()}
    how = {"threads": job.threads, "log": Path(job.log[0]) if job.log else None}
    try:
        workflow.wcst.run.perform(call, work, places, workflow.execution_settings.latency_wait, **how)
    except Exception as error:
        workflow.wcst.run.tell(call, message := cause(error))
        logger.error(f"error in rule {call.rule}: {message}")
        raise SpawnedJobError() from None  # The one kind that Snakemake does not print again.
    return None


def _execute_cmd(usual: Any, script: Any, command: str, **values: Any) -> Any:
    """A Python script is started by the launcher, unless it has an environment of the user's own."""
    if not (ticket := getattr(_running, "ticket", None)) or not values.get("is_python_script"):
        return usual(script, command, **values)
    home, path = Home.installed(), _running.call.script
    if path and parse(script.source.encode()).fingerprint != parse(path.read_bytes()).fingerprint:
        raise edited_meanwhile([path.name])
    built_in, elsewhere = _running.call.is_built_in(home), script.conda_env or script.container_img
    needs_shell = elsewhere or script.env_modules or script.shadow_dir or script.bench_record
    if built_in and not (needs_shell or shell._process_prefix) and _running.may_fork:
        return warm.run(
            ticket, values["fname"], _running.imports, script.threads, script.resources.get("tmpdir")
        )
    if built_in or (path and not elsewhere):
        # `exec`, so that a signal to the job reaches Python and not just its shell.
        command = "exec {py_exec:q} {launcher:q} {ticket:q} {fname:q}"
    return usual(script, command, launcher=str(home.launcher), ticket=str(ticket), **values)
