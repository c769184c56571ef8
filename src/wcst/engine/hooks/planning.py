"""Telling Snakemake which jobs must run, in what order, and in which groups. `patches.py` installs these."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from snakemake.jobs import Reason

from wcst.engine.estimate.resources import (
    LARGEST_GROUP,
    at_once_in_a_group,
    at_once_on_local_cards,
    group_size,
)
from wcst.engine.hooks.describe import SnakemakeJob, require_plain_files
from wcst.engine.hooks.hook import Hook, exiting_on_bad_input, hook_of
from wcst.engine.staleness.judge import FORCED
from wcst.engine.staleness.status import kinds_of_change
from wcst.errors import InputError

_SNAKEMAKES_RATE_LIMIT = (100, 1)  # Jobs, in seconds.


class _Because(Reason):
    """Our causes, as the reason that Snakemake prints for a job."""

    def __init__(self, causes: list[str]) -> None:
        super().__init__()
        self.forced = True
        self.causes = causes

    def __str__(self) -> str:
        return "; ".join(self.causes)

    def get_names(self) -> Iterator[str]:
        yield FORCED if self.causes == [FORCED] else "missing or stale (`wcst status` says why)"


async def choose_jobs(original: Any, dag: Any, create_inventory: bool = False) -> None:
    """Give each job of the DAG its key, and mark those that are stale as needing to run."""
    workflow = dag.workflow
    if not workflow.is_main_process:  # This process was started for certain jobs, and runs them.
        await original(dag, create_inventory)
        return
    hook = hook_of(workflow)
    jobs = [job for level in dag.toposorted() for job in sorted(level, key=lambda job: list(job.output))]
    dag.update_jobids()  # Without them no shell command can be filled in.
    with exiting_on_bad_input():
        if workflow.touch:
            raise InputError(
                "--touch would change nothing, since results are judged by their records and not by times. "
                "To keep results after a harmless change, use `wcst keep --reason TEXT`."
            )
        _judge(hook, dag, jobs)
        if workflow.executor_plugin:  # Drawing the DAG or listing files needs no source.
            hook.run.require_sources()

    dag._needrun.clear()
    allowed_rules = dag.rules_allowed_for_needrun
    for job in jobs:
        if dag.finished(job) or (allowed_rules and job.rule.name not in allowed_rules):
            continue
        if causes := _causes(hook, dag, job):
            dag._needrun.add(job)
            dag._reason[job] = _Because(causes)
    dag._ready_jobs.clear()
    dag._checkpoint_jobs = {job for job in dag._needrun if job.is_checkpoint}
    dag._len = len(dag._finished | dag._needrun)
    if hook.run.has_begun:  # A checkpoint has added jobs.
        _count_what_each_waits_for(dag)
        hook.begin()


def _judge(hook: Hook, dag: Any, jobs: list[SnakemakeJob]) -> None:
    """`jobs` come each after the makers of its inputs, whose keys go into its own."""
    describer = hook.describer()
    keys: dict[Path, str] = {}
    hook.jobs = {}
    for job in jobs:
        require_plain_files(job)
        if job.output:
            hook.jobs[job] = ours = describer.describe(job, keys)
            keys |= dict.fromkeys(ours.outputs.values(), ours.key)

    wanted = set(map(Path, dag.targetfiles))
    for job in dag.targetjobs:
        if job.rule in dag.targetrules:
            wanted |= set(map(Path, job.output or job.input))
    forced = {ours for job, ours in hook.jobs.items() if _is_forced(dag, job) and not dag.finished(job)}
    hook.run.judge(list(hook.jobs.values()), wanted, forced, describer.fingerprints)


def _is_forced(dag: Any, job: SnakemakeJob) -> bool:
    return job.rule in dag.forcerules or not dag.forcefiles.isdisjoint(job.output)


def _causes(hook: Hook, dag: Any, job: SnakemakeJob) -> list[str]:
    """Why a job must run. Empty if it need not."""
    if job in hook.jobs:
        if hook.jobs[job] in hook.run.stale:
            return hook.run.stale[hook.jobs[job]]
        return ["it was scheduled before the checkpoint"] if job in hook.scheduled else []
    if not job.is_norun:
        return ["it has no output, so it always runs"]
    return ["its inputs are being made"] if any(map(dag.needrun, dag.dependencies[job])) else []


def arrange_jobs(original: Any, dag: Any) -> None:
    """Order and group the jobs. By now --until has cut the DAG, and the scheduler does not exist yet."""
    workflow = dag.workflow
    hook = hook_of(workflow)
    study = hook.run.studies[0]
    if workflow.is_main_process:
        pending = [job for job in dag.needrun_jobs() if job in hook.jobs]
        _keep_heirs_local(workflow, {job.rule for job in pending if hook.jobs[job].built_in})
        with_model = {job for job in pending if hook.jobs[job].runs_model}
        _make_wait(dag, with_model, [job for job in pending if hook.jobs[job].handling.before_models])
        _choose_group_sizes(hook, pending)
        if workflow.non_local_exec:
            _limit_sharing_in_a_group(hook)
        elif with_model and not workflow.dryrun:
            largest = max(job.resources.get("gpu_mb", 0) for job in with_model)
            _limit(workflow, "gpu_processes", at_once_on_local_cards(study, largest))
    elif workflow.execution_settings:
        # Snakemake does not pass --keep-going into a group, where one failure would then stop the rest.
        workflow.execution_settings.keep_going = True
        _limit_sharing_in_a_group(hook)
    _lift_default_rate_limit(workflow)
    original(dag)


def _keep_heirs_local(workflow: Any, rules: set[Any]) -> None:
    """Snakemake drops `localrule` in `use rule draw as … with:`, and would submit every table and figure.

    A rule shares its `run_func` with the rule that it inherits from.
    """
    of_local_rules = {rule.run_func for rule in workflow.rules if workflow.is_local(rule)}
    workflow.localrules(*(rule.name for rule in rules if rule.run_func in of_local_rules))


def _make_wait(dag: Any, waiting: set[SnakemakeJob], first: list[SnakemakeJob]) -> None:
    """Let the `waiting` jobs start only once all of `first` have passed, even those that they do not read."""
    # Snakemake walks a job's edges again for each member of its group, so they are kept few: a job that reads
    # another of these waits already, and `dependencies` gets none.
    for later in (job for job in waiting if waiting.isdisjoint(dag.dependencies[job])):
        for earlier in first:
            dag.depending[earlier].setdefault(later, set())
    _count_what_each_waits_for(dag)
    dag._len = len(dag._finished | dag._needrun)


def _count_what_each_waits_for(dag: Any) -> None:
    dag._n_until_ready.clear()
    dag._n_until_ready.update(Counter(later for job in dag._needrun for later in dag.depending[job]))


def _choose_group_sizes(hook: Hook, jobs: list[SnakemakeJob]) -> None:
    """Sizes that the user has given with --group-components stay."""
    sizes: dict[str, int] = {}
    for job in jobs:
        if job.group and hook.jobs[job].runs_model:
            size = group_size(hook.run.studies[0], job.resources.runtime)
            sizes[job.group] = min(size, sizes.get(job.group, size))
        elif job.group and hook.jobs[job].built_in:  # Such as splits, which take seconds each.
            sizes.setdefault(job.group, LARGEST_GROUP)
    settings = hook.workflow.group_settings
    if sizes:
        settings.group_components = sizes | dict(settings.group_components)


def _limit_sharing_in_a_group(hook: Hook) -> None:
    _limit(hook.workflow, "gpu_turn", at_once_in_a_group(hook.run.studies[0]))
    _limit(hook.workflow, "gpu_percent", 100)


def _limit(workflow: Any, resource: str, most: int | None) -> None:
    """A limit that the user has given with --resources stays."""
    if most and resource not in workflow.global_resources:
        workflow.register_resource(resource, most)


def _lift_default_rate_limit(workflow: Any) -> None:
    """No study reaches Snakemake's default limit on jobs a second.

    Yet under any limit, each finished job leaves a timer that wakes the scheduler every second for good, and
    150 of them take a third of a core.
    """
    settings = workflow.scheduling_settings
    limit = settings and settings.max_jobs_per_timespan
    if limit and (limit.max_jobs, limit.timespan) == _SNAKEMAKES_RATE_LIMIT:
        settings.max_jobs_per_timespan = None


async def list_changes(original: Any, dag: Any, change_type: Any, include_needrun: bool = True) -> list[str]:
    """Answer `--list-changes code`, `params` or `input` from the records."""
    hook = hook_of(dag.workflow)
    fingerprints = hook.describer().fingerprints
    changed = (
        job for job in hook.run.stale if change_type.name.lower() in kinds_of_change(job, fingerprints)
    )
    hook.run.last_words = ""
    return [str(path) for job in changed for path in job.outputs.values()]


def find_script(original: Any, processor: Any, job: Any) -> None:
    """Snakemake reads a rule's script for each of its jobs. Once is enough, unless the path varies."""
    found = vars(processor).setdefault("wcst_rules", set())
    has_one_script = job.rule.script and "{" not in str(job.rule.script)
    if job.rule not in found or not has_one_script:
        original(processor, job)
        found.add(job.rule)


async def skip_check(original: Any, dag: Any, *arguments: Any) -> None:
    """Records tell of a job that did not finish, and file times mean nothing."""
