"""All that wcst does to Snakemake without a documented way. It is why Snakemake's version is pinned.

Snakemake's own triggers go by file times and by `.snakemake/`, so four of its methods are wrapped:
which jobs must run, how they are grouped, the run as a whole, and the running of each job.
"""

import atexit
import functools
import logging
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from snakemake.dag import DAG
from snakemake.exceptions import InputFunctionException, RuleException, SpawnedJobError
from snakemake.executors.local import Executor
from snakemake.io import is_flagged
from snakemake.jobs import GroupJob, Job, Reason
from snakemake.logging import logger
from snakemake.scheduling.job_scheduler import JobScheduler
from snakemake.script import PythonScript
from snakemake.sourcecache import LocalSourceFile
from snakemake_interface_common.exceptions import WorkflowError

from wcst.config.load import validate
from wcst.config.schema import Config
from wcst.errors import InputError
from wcst.estimate.resources import GPU_PROCESSES, group_size
from wcst.home import Home
from wcst.jobs.runner import edited_meanwhile, explain
from wcst.pipeline.describe import Call
from wcst.pipeline.failures import cause
from wcst.pipeline.run import Run
from wcst.pipeline.study import resolve
from wcst.staleness.syntax import parse

_DEFAULT_RATE = (100, 1)
_running = threading.local()
"""The `ticket` and `call` of the job that a thread runs."""


class Hook:
    """Joins one workflow to its `Run`."""

    def __init__(self, workflow: Any) -> None:
        self.workflow, self.run = workflow, Run(workflow.is_main_process)
        self.calls: dict[Job, Call] = {}
        self.scheduled: dict[Job, None] = {}
        self.said: dict[Any, str] = {}
        self.has_begun = False
        atexit.register(self._say_last_words)

    def _say_last_words(self) -> None:
        if self.run.last_words:
            print(self.run.last_words, file=sys.stderr)

    def begin(self) -> None:
        new = [
            job for job in self.workflow.dag.needrun_jobs() if job in self.calls and job not in self.scheduled
        ]
        self.scheduled |= dict.fromkeys(new)
        self.run.begin([self.run.jobs[self.calls[job]] for job in new], self.workflow.non_local_exec)
        self.has_begun = True


def open_study(workflow: Any, config: dict[str, Any]) -> Config:
    """The checked study. From now on its workflow's rules, whoever wrote them, are judged by their keys."""
    _wrap_snakemake()
    hook = workflow.wcst = getattr(workflow, "wcst", None) or Hook(workflow)
    with _refusing():
        if hook.run.frozen:
            study = validate(hook.run.frozen["studies"][len(hook.run.studies)])
        else:
            # A module without `config:` has none of the files that the main Snakefile names.
            given = workflow.overwrite_configfiles or []
            own = [file for file in workflow.configfiles if file not in given] if config else []
            study = resolve(config, [*map(Path, own), *given], workflow.config_settings.config)
    hook.run.studies.append(study)
    if workflow.modifier.is_main_snakefile():  # A module's `config` may be its user's own.
        config.update(study.model_dump(mode="json"))
    return study


def fixed_outputs(rules: Any) -> Iterator[tuple[str, Any]]:
    """Each output of the rules so far that have no wildcards, after the name of its rule's file."""
    for proxy in rules._rules.values():
        if not proxy.rule.has_wildcards():
            yield from ((Path(proxy.rule.snakefile).stem, output) for output in proxy.output)


def build_dag(workflow_api: Any) -> Hook:
    """Judge a workflow's default targets, and run nothing."""
    try:
        workflow_api.dag()
        workflow = workflow_api._workflow
        workflow._prepare_dag(forceall=False, ignore_incomplete=True, lock_warn_only=True)
        workflow._build_dag()
    except (WorkflowError, RuleException, SystemExit) as error:
        raise InputError(str(error).removeprefix("error: ")) from None
    if not hasattr(workflow, "wcst"):
        raise InputError(f"{workflow_api.snakefile} does not use wcst's rules. Name one that does.")
    atexit.unregister(workflow.wcst._say_last_words)
    return workflow.wcst


def stage_and_work(job: Job) -> tuple[str, dict[str, int]]:
    """The name of its rule's file, and the pictures that it trains on and scores."""
    return Path(job.rule.snakefile).stem, {kind: job.resources.get(kind, 0) for kind in ("trained", "scored")}


@contextmanager
def _refusing() -> Iterator[None]:
    """End Snakemake with an InputError's message alone. Its own errors show the lines behind them."""
    try:
        yield
    except InputFunctionException as error:
        if not isinstance(error.__context__, InputError):
            raise
        raise SystemExit(f"error: {error.__context__}") from None
    except InputError as error:
        raise SystemExit(f"error: {error}") from None


def _call(job: Job) -> Call:
    if stored := [file for file in (*job.input, *job.output) if file.is_storage]:
        raise InputError(
            f"Rule {job.rule.name} has {stored[0]} in remote storage. Give it a workflow of its own."
        )
    # A stream has no contents to record, and nor has a log.
    loose = {f for f in job.input if f.is_ancient} | {
        f for other in job.dag.dependencies[job] for f in other.log
    }
    inputs = {role: [Path(f) for f in files if f not in loose] for role, files in _named(job.input, "input")}
    outputs = {
        f"{role} {place}" if place else role: Path(file)
        for role, files in _named(job.output, "output")
        for place, file in enumerate(files)
    }
    rule, source, command = job.rule, job.rule.script or job.rule.notebook, ""
    script = job._path_to_source_file(source) if source else None
    if rule.shellcmd:
        # How many cores it gets does not change what it is.
        steady = {"threads": 1, "jobid": 0, "resources": type("", (dict,), {"__getattr__": lambda *_: 0})()}
        command = job.format_wildcards(rule.shellcmd, **steady)
    elif not isinstance(script, LocalSourceFile):
        command = str(
            script.get_path_or_uri(secret_free=True) if script else rule.wrapper or rule.run_func_src
        )
    return Call(
        rule.name,
        dict(job.wildcards_dict or {}),
        str(rule.output[0]),
        {role: paths for role, paths in inputs.items() if paths},
        [Path(file) for file in job.input if file in loose],
        outputs,
        [Path(file) for file in job.temp_output],
        {name or f"param {place}": value for place, (name, value) in enumerate(_params(job))},
        Path(script.get_path_or_uri(secret_free=True)).resolve()
        if isinstance(script, LocalSourceFile)
        else None,
        command,
        rule.module_globals["config"],
        "scored" in rule.resources,
    )


def _named(files: Any, unnamed: str) -> Iterator[tuple[str, list[Any]]]:
    found: dict[str, list[Any]] = defaultdict(list)
    for name, value in files._allitems():
        found[name or unnamed] += [value] if isinstance(value, str) else value
    yield from found.items()


def _params(job: Job) -> Iterator[tuple[str | None, Any]]:
    """But for those that follow from its threads or resources."""
    for (name, value), given in zip(job.params._allitems(), job.rule.params, strict=False):
        code = getattr(given, "__code__", None)
        if not code or not {"threads", "resources"} & set(code.co_varnames[: code.co_argcount]):
            yield name, value


def _is_judged(job: Job) -> bool:
    streams = any(is_flagged(f, "pipe") or is_flagged(f, "service") for f in (*job.input, *job.output))
    if streams:
        raise InputError(
            f"Rule {job.rule.name} has a pipe or a service, which no record can describe. Use a file."
        )
    return bool(job.output)


class _Because(Reason):
    def __init__(self, causes: list[str]) -> None:
        super().__init__()
        self.forced, self.causes = True, causes

    def __str__(self) -> str:
        return "; ".join(self.causes)

    def get_names(self) -> Iterator[str]:
        yield "forced" if self.causes == ["forced"] else "missing or stale (`wcst status` says why)"


async def _update_needrun(usual: Any, dag: Any, create_inventory: bool = False) -> None:
    hook, workflow = dag.workflow.wcst, dag.workflow
    if not workflow.is_main_process:
        return await usual(dag, create_inventory)
    jobs = [job for level in dag.toposorted() for job in sorted(level, key=lambda job: list(job.output))]
    dag.update_jobids()  # Without them no shell command can be filled in.
    with _refusing():
        hook.calls = {job: _call(job) for job in jobs if _is_judged(job)}
        wanted = {Path(file) for file in dag.targetfiles}
        for job in dag.targetjobs:
            wanted |= set(map(Path, job.output or job.input)) if job.rule in dag.targetrules else set()
        forced = [
            call
            for job, call in hook.calls.items()
            if job.rule in dag.forcerules or not dag.forcefiles.isdisjoint(job.output)
            if not dag.finished(job)
        ]
        hook.run.judge(hook.calls.values(), wanted, forced)
        hook.run.require_sources(hook.run.stale if workflow.executor_plugin else ())

    dag._needrun.clear()
    for job in (job for job in jobs if not dag.finished(job)):
        if job in hook.calls:
            causes = hook.run.stale.get(hook.run.jobs[hook.calls[job]]) or ["follows"] * (
                job in hook.scheduled
            )
        elif job.is_norun:
            causes = ["its inputs are being made"] * any(map(dag.needrun, dag.dependencies[job]))
        else:
            causes = ["it has no output, so it always runs"]
        if causes and (not dag.rules_allowed_for_needrun or job.rule.name in dag.rules_allowed_for_needrun):
            dag._needrun.add(job)
            dag._reason[job] = _Because(causes)
    dag._ready_jobs.clear()
    dag._checkpoint_jobs = {job for job in dag._needrun if job.is_checkpoint}
    dag._len = len(dag._finished | dag._needrun)
    if hook.has_begun:  # A checkpoint has added jobs.
        _count_what_each_waits_for(dag)
        hook.begin()
    return None


def _count_what_each_waits_for(dag: Any) -> None:
    dag._n_until_ready.clear()
    for job in dag._needrun:
        dag._n_until_ready[job] = sum(map(dag.needrun, dag.dependencies[job]))


def _update_groups(usual: Any, dag: Any) -> None:
    """By now --until has cut the DAG, and the scheduler does not exist yet."""
    hook, workflow = dag.workflow.wcst, dag.workflow
    if workflow.is_main_process:
        pending = {job: hook.run.jobs[hook.calls[job]] for job in dag.needrun_jobs() if job in hook.calls}
        modelling = [job for job, ours in pending.items() if ours.runs_model]
        for gate in (job for job, ours in pending.items() if ours.handling.before_models):
            for job in modelling:
                dag.dependencies[job].setdefault(gate, set())
                dag.depending[gate].setdefault(job, set())
        _count_what_each_waits_for(dag)
        dag._len = len(dag._finished | dag._needrun)

        minutes = defaultdict(list)
        for job in (job for job in modelling if job.group):
            minutes[job.group].append(job.resources.runtime)
        sizes = {group: group_size(max(each)) for group, each in minutes.items()}
        workflow.group_settings.group_components = sizes | dict(workflow.group_settings.group_components)
        name, most = ("gpu_turn", 1) if workflow.non_local_exec else ("gpu_processes", GPU_PROCESSES)
        if name not in workflow.global_resources:
            workflow.register_resource(name, most)
    elif workflow.execution_settings:
        # Snakemake does not pass --keep-going into a group, where one failure would then stop the rest.
        workflow.execution_settings.keep_going = True
    rate = workflow.scheduling_settings and workflow.scheduling_settings.max_jobs_per_timespan
    if rate and (rate.max_jobs, rate.timespan) == _DEFAULT_RATE:
        # No study reaches this limit. Yet under it, each finished job leaves a timer that wakes the
        # scheduler every second for good, and 150 of them take a third of a core.
        workflow.scheduling_settings.max_jobs_per_timespan = None
    usual(dag)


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

    def work(ticket: Path) -> None:
        _running.ticket, _running.call = ticket, call
        try:
            usual(executor, job, *arguments)
        except RuleException as error:
            raise error.__context__ or error from None
        finally:
            _running.ticket = None
        job.dag.handle_touch(job)

    call = _call(job)
    written = {Path(file): Path(job.shadowed_path(file)) for file in job.output}
    places = {role: written[path] for role, path in call.outputs.items()}
    how = {"threads": job.threads, "log": Path(job.log[0]) if job.log else None}
    try:
        workflow.wcst.run.perform(call, work, places, workflow.execution_settings.latency_wait, **how)
    except Exception as error:
        workflow.wcst.run.fail(call, message := cause(error))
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
    if path and (path == home.script(path.stem) or not (script.conda_env or script.container_img)):
        # `exec`, so that a signal to the job reaches Python and not just its shell.
        command = "exec {py_exec:q} {launcher:q} {ticket:q} {fname:q}"
    return usual(script, command, launcher=str(home.launcher), ticket=str(ticket), **values)


async def _never(usual: Any, dag: Any, *arguments: Any) -> None:
    """Records tell of a job that did not finish, and file times mean nothing."""


@functools.cache
def _wrap_snakemake() -> None:
    def wrap(owner: type, name: str, wrapper: Callable[..., Any], workflow_of: Callable[[Any], Any]) -> None:
        usual = getattr(owner, name)

        @functools.wraps(usual)
        def method(self: Any, *arguments: Any, **named: Any) -> Any:
            if hasattr(workflow_of(self), "wcst"):
                return wrapper(usual, self, *arguments, **named)
            return usual(self, *arguments, **named)

        setattr(owner, name, method)

    for owner, name, wrapper in (
        (DAG, "update_needrun", _update_needrun),
        (DAG, "update_groups", _update_groups),
        (DAG, "check_incomplete", _never),
        (DAG, "check_output_mtime", _never),
        (JobScheduler, "schedule", _schedule),
        (Executor, "cached_or_run", _cached_or_run),
    ):
        wrap(owner, name, wrapper, lambda self: self.workflow)
    for owner in (Job, GroupJob):
        wrap(owner, "log_error", _log_error, lambda job: job.dag.workflow)
    PythonScript._execute_cmd = functools.partialmethod(
        lambda script, usual, *arguments, **values: _execute_cmd(usual, script, *arguments, **values),
        PythonScript._execute_cmd,
    )
