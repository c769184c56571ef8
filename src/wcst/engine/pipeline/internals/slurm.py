"""What Snakemake's SLURM plugins get wrong on an ordinary cluster. `pipeline/cluster.py` decides."""

import os
import re
import shlex
import subprocess
from collections.abc import AsyncIterator
from types import SimpleNamespace
from typing import Any

import snakemake_executor_plugin_slurm as plugin
import snakemake_executor_plugin_slurm_jobstep as jobstep
from snakemake.scheduling.job_scheduler import JobScheduler
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo

from wcst.engine.pipeline import cluster
from wcst.engine.pipeline.cluster import Verdict, Watch
from wcst.engine.pipeline.internals.hook import wrap

_SLOWEST_POLLING = 4.5  # Times the first interval, which is 40 s: under the 300 s that SLURM keeps a job for.


def install() -> None:
    wrap(plugin.Executor, "run_job", _run_job)
    wrap(plugin.Executor, "_report_job_error_threadsafe", _refused)
    wrap(plugin.Executor, "check_active_jobs", _check_active_jobs)
    wrap(JobScheduler, "_handle_error", _handle_error)
    wrap(jobstep.Executor, "run_job", _run_step)
    wrap(plugin, "get_submit_command", _submit_command, "dag.workflow")
    wrap(plugin, "set_gres_string", _gres, "dag.workflow")
    wrap(jobstep, "get_gpu_setting", _step_gpus, "dag.workflow")
    wrap(plugin, "delete_slurm_environment", _leave_allocation, workflow=None)
    # sbatch says what is wrong with an account, and this check itself fails where there is no accounting.
    plugin.validate_account = lambda account, logger: account
    plugin.validate_status_command_settings = lambda settings, logger: None


def _members(job: Any) -> list[Any]:
    return list(job) if job.is_group() else [job]


def _calls(job: Any) -> list[Any]:
    return [job.dag.workflow.wcst.calls.get(member) for member in _members(job)]


def _share_a_gpu(job: Any) -> bool:
    return all(member.resources.get("gpu_turn") for member in _members(job))


def _gpus(job: Any) -> int | None:
    """Snakemake adds up the GPUs of the members that run at once."""
    asking = _members(job) if _share_a_gpu(job) else [job]
    return max(each.resources.get("gpu", 0) for each in asking) or None


def _watch(job: Any) -> Watch:
    workflow = job.dag.workflow
    watch = Watch(lambda: workflow.wcst.run.progress(_calls(job)), workflow.execution_settings.latency_wait)
    return workflow.wcst.watches.setdefault(job, watch)


def _run_job(usual: Any, executor: Any, job: Any) -> None:
    executor.workflow.wcst.run.submitting(_calls(job))
    _watch(job).submitting()
    try:
        usual(executor, job)
    except Exception as error:  # The plugin's own handler fails for a group, which is then never heard of.
        executor.report_job_error(
            SubmittedJobInfo(job), msg=f"The submission failed: {error.__context__ or error}"
        )


def _submit_command(usual: Any, job: Any, *arguments: Any, **named: Any) -> str:
    command = usual(job, *arguments, **named)
    if not job.resources.get("runtime"):
        return command
    partition = shlex.split(arguments[0]["partition"])[-1:]
    limit = job.dag.workflow.wcst.run.studies[0].cluster.max_minutes
    # Jobs that share a GPU may together take as long as they would one after another.
    asked = sum(each.resources.runtime for each in (_members(job) if _share_a_gpu(job) else [job]))
    minutes = _watch(job).minutes(asked, [limit, *map(cluster.time_limit, partition)])
    return re.sub(r" -t \d+", f" -t {minutes}", command, count=1)


def _gres(usual: Any, job: Any) -> str:
    """The plugin refuses a name such as a100-80gb, and a list."""
    gres, model, count = job.resources.get("gres"), job.resources.get("gpu_model"), _gpus(job)
    gpus = f"{model}:{count or 1}" if model else count
    return "".join(
        f" --{flag}={shlex.quote(str(value))}" for flag, value in (("gres", gres), ("gpus", gpus)) if value
    )


def _step_gpus(usual: Any, job: Any) -> str:
    return f"--gpus={count}" if _share_a_gpu(job) and (count := _gpus(job)) else usual(job)


def _refused(usual: Any, executor: Any, info: Any, msg: str) -> None:
    said = msg.partition("\n    sbatch call:")[0]
    if _watch(info.job).waits_for_room(said):
        # Followed like a submitted job, so that each look at the queue tries it again.
        with executor.lock:
            executor.active_jobs.append(info)
    else:
        usual(executor, info, cluster.refusal(said))


async def _check_active_jobs(usual: Any, executor: Any, active: list[Any]) -> AsyncIterator[Any]:
    first = executor.workflow.executor_settings.init_seconds_before_status_checks
    if not active:  # The first look can come while the executor is still being built, and must not raise.
        executor.next_seconds_between_status_checks = first
        return
    pause = min(1.5 * (executor.next_seconds_between_status_checks or first), _SLOWEST_POLLING * first)
    submitted = [info for info in active if info.external_jobid]
    ids, clusters = [info.external_jobid for info in submitted], executor._submitted_job_clusters
    states = cluster.states(executor.run_uuid, ids, clusters) if ids else {}
    for info in submitted:
        verdict, said = _watch(info.job).look(info.external_jobid, states)
        log = info.aux["slurm_logfile"]
        if verdict is Verdict.WAIT:
            yield info
            continue
        pause = first
        if verdict is Verdict.DONE:
            executor.report_job_success(info)
            if not executor.workflow.executor_settings.keep_successful_logs:
                log.unlink(missing_ok=True)
        elif verdict is Verdict.AGAIN:
            executor.logger.warning(f"{said} It goes on from its saved state, and uses up no retry.")
            executor.workflow.scheduler.error_callback(info.job)
        else:
            executor.report_job_error(info, msg=said, aux_logs=[str(log)])
    held = [info for info in active if not info.external_jobid]
    while held:
        executor.run_job(job := held.pop(0).job)
        if _watch(job).refused_since is not None:
            break
    for info in held:
        yield info
    executor.next_seconds_between_status_checks = pause


def _handle_error(usual: Any, scheduler: Any, job: Any, *arguments: Any, **named: Any) -> None:
    watch = scheduler.workflow.wcst.watches.get(job)
    if not watch or watch.verdict is not Verdict.AGAIN:
        return usual(scheduler, job, *arguments, **named)
    scheduler.workflow.async_run(job.postprocess(error=True))
    scheduler.running.remove(job)
    scheduler._free_resources(job)
    scheduler.workflow.dag._ready_jobs.add(job)
    return None


def _leave_allocation(usual: Any) -> None:
    """The plugin clears every SLURM_ variable, and with them the way to the controller."""
    kept = cluster.site_variables()
    usual()
    os.environ.update(kept)


def _run_step(usual: Any, executor: Any, job: Any) -> None:
    """So does its other half, before it calls srun."""

    def start(command: str, env: dict[str, str], **options: Any) -> subprocess.Popen[str]:
        return subprocess.Popen(command, env=env | cluster.site_variables(), **options)

    jobstep.subprocess = SimpleNamespace(**vars(subprocess) | {"Popen": start})
    usual(executor, job)
