"""Which jobs must run, in what order, and in which groups."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from snakemake.dag import DAG
from snakemake.jobs import Reason

from wcst.engine.estimate.resources import at_once_in_a_group, at_once_on_local_cards, group_size
from wcst.engine.pipeline.internals.calls import call_of, is_judged
from wcst.engine.pipeline.internals.hook import refusing, wrap

_DEFAULT_RATE = (100, 1)


def install() -> None:
    wrap(DAG, "update_needrun", _update_needrun)
    wrap(DAG, "update_groups", _update_groups)
    wrap(DAG, "check_incomplete", _never)
    wrap(DAG, "check_output_mtime", _never)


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
    with refusing():
        hook.calls = {job: call_of(job) for job in jobs if is_judged(job)}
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
        sizes = {group: group_size(hook.run.studies[0], max(each)) for group, each in minutes.items()}
        workflow.group_settings.group_components = sizes | dict(workflow.group_settings.group_components)
        if workflow.non_local_exec:
            _limit_sharing_in_a_group(workflow)
        elif modelling and not workflow.dryrun:
            _limit(workflow, "gpu_processes", at_once_on_local_cards(hook.run.studies[0]))
    elif workflow.execution_settings:
        # Snakemake does not pass --keep-going into a group, where one failure would then stop the rest.
        workflow.execution_settings.keep_going = True
        # Nor the group's size, so its members would each be a job step, one after another.
        groups = [job.group for job in dag.needrun_jobs() if job.group]
        workflow.group_settings.group_components = dict.fromkeys(groups, len(groups))
        _limit_sharing_in_a_group(workflow)
    rate = workflow.scheduling_settings and workflow.scheduling_settings.max_jobs_per_timespan
    if rate and (rate.max_jobs, rate.timespan) == _DEFAULT_RATE:
        # No study reaches this limit. Yet under it, each finished job leaves a timer that wakes the
        # scheduler every second for good, and 150 of them take a third of a core.
        workflow.scheduling_settings.max_jobs_per_timespan = None
    usual(dag)


def _limit_sharing_in_a_group(workflow: Any) -> None:
    _limit(workflow, "gpu_turn", at_once_in_a_group(workflow.wcst.run.studies[0]))
    _limit(workflow, "gpu_percent", 100)


def _limit(workflow: Any, resource: str, most: int | None) -> None:
    """Unless the user has given a limit with --resources."""
    if most and resource not in workflow.global_resources:
        workflow.register_resource(resource, most)


async def _never(usual: Any, dag: Any, *arguments: Any) -> None:
    """Records tell of a job that did not finish, and file times mean nothing."""
