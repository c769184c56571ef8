"""An executor plugin that extends Snakemake's SLURM plugin. `engine/cluster` does the asking and deciding.

It is registered under the name `slurm` as the rules load. So it needs no package of its own, is always the
one beside those rules, and serves any profile that says `executor: slurm`, with all of that plugin's options.
"""

import os
import re
import shlex
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import snakemake_executor_plugin_slurm as plugin
from snakemake_executor_plugin_slurm.submit_string import get_submit_command
from snakemake_executor_plugin_slurm.utils import get_job_wildcards
from snakemake_executor_plugin_slurm.validation import validate_slurm_extra
from snakemake_executor_plugin_slurm_jobstep import get_cpu_setting, get_node_setting
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo
from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry

from wcst.engine.cluster.queue import Queue, time_limit
from wcst.engine.cluster.submission import Submission
from wcst.engine.cluster.watch import Traces, Verdict, Watch, explain_refusal
from wcst.engine.hooks.hook import hook_of, members
from wcst.engine.running.failures import STOPPED
from wcst.engine.running.handover import FINISHED
from wcst.errors import InputError

# What Snakemake expects of a plugin's module, besides `Executor`.
common_settings = plugin.common_settings
ExecutorSettings = plugin.ExecutorSettings

OVERRIDDEN = {
    "__init__": "self workflow logger",
    "__post_init__": "self test_mode",
    "additional_general_args": "self",
    "run_job": "self job",
    "check_active_jobs": "self active_jobs",
    "cancel_jobs": "self active_jobs",
}
"""The methods that `Executor` overrides, and their parameters. Each is checked as the rules load."""

_WAY_TO_THE_CONTROLLER = ("SLURM_CONF", "SLURM_CONF_SERVER")
# The pause between looks grows to this many times the first. That is 180 s by default, and SLURM keeps a job
# in the queue for 300 s after its end.
_LONGEST_PAUSE = 4.5


def register() -> None:
    registry = ExecutorPluginRegistry()
    registry.register_plugin(plugin.__name__, sys.modules[__name__])
    if registry.get_plugin("slurm").executor is not Executor:
        raise InputError(
            "Snakemake did not take wcst's SLURM executor. Install wcst's envs/requirements.txt."
        )


class Executor(plugin.Executor):
    def __init__(self, workflow: Any, logger: Any) -> None:
        self._hook = hook_of(workflow)
        self._watches: dict[Any, Watch] = {}
        self._already_said: set[str] = set()
        _leave_allocation()
        super().__init__(workflow, logger)

    def __post_init__(self, test_mode: bool = False) -> None:
        self.executor_settings.status_command = None  # Both are used here, so advice on the choice is noise.
        super().__post_init__(test_mode)
        self._queue = Queue(self.run_uuid)
        if self.array_jobs:
            self.logger.warning(
                "--slurm-array-jobs is ignored, since wcst puts its many short jobs into groups."
            )
        self.array_jobs: set[str] = set()

    # Submitting

    def additional_general_args(self) -> str:
        """The plugin would start a second executor in each job, just to call srun as `_job_command` does."""
        return ""

    def run_job(self, job: Any) -> None:
        self._submit(job)

    def _submit(self, job: Any) -> bool:
        """False if SLURM has no room for the job now. It is then tried again at a later look at the queue."""
        submission = Submission(self.slurm_logdir)
        info = SubmittedJobInfo(job, aux={"submission": submission})
        try:
            for member in members(job):
                if member.output:
                    self._hook.run.handover.forget_failure(Path(member.output[0]))
            self._watch(job).submitting()
            submission.send(self._sbatch_command(job, submission.token), self._job_command(job))
            if submission.is_worth_another_try and self._watch(job).has_patience_with_refusal():
                said = " ".join(submission.refusal.split())
                self._say_once(said, f"A job will be submitted again later, since SLURM said: {said}")
                self.report_job_submission(info)
                return False
            submission.settle(self._queue)
            if submission.job_id:
                self._accepted(info)
                self.report_job_submission(info)
            else:
                self._give_up(info, explain_refusal(submission.refusal))
        except Exception as error:  # This is a thread of its own, where an error would go unheard.
            self._give_up(info, f"The submission failed: {error}")
        return True

    def _sbatch_command(self, job: Any, token: str) -> str:
        validate_slurm_extra(job)
        log = self._log(job, "%j")
        log.parent.mkdir(parents=True, exist_ok=True)
        request = self._request_of(job)
        resources = request.resources
        account = resources.get("slurm_account")
        partition_option = self.get_partition_arg(job)
        options = {
            "run_uuid": self.run_uuid,
            "slurm_logfile": log,
            "comment_str": "_".join(filter(None, [f"rule_{job.name}", get_job_wildcards(job), token])),
            # The plugin would check the account first, which fails on a site without accounting.
            "account": f"--account={shlex.quote(str(account))}" if account else "",
            "partition": partition_option,
            "workdir": self.workflow.workdir_init,
        }
        excluded_nodes = (self.executor_settings.exclude_failed_nodes or "").replace(",", " ").split()
        command = get_submit_command(request, options, self.executor_settings, set(excluded_nodes))
        if resources.get("runtime"):
            command = re.sub(r" -t \d+", f" -t {self._minutes(job, partition_option)}", command, count=1)
        if cluster := resources.get("cluster") or resources.get("clusters") or resources.get("slurm_cluster"):
            self._queue.clusters.add(cluster)
        return f"{command} {shlex.join(_gpu_options(job))}"

    def _request_of(self, job: Any) -> Any:
        """The job whose cores, memory and time are asked for.

        Snakemake adds up those of a group's members. But wcst's jobs without a model take seconds, so a group
        of them asks for what one does, and runs them in turn.
        """
        ours = [self._hook.jobs.get(member) for member in members(job)]
        if all(each and each.built_in and not each.runs_model for each in ours):
            return max(members(job), key=lambda member: member.resources.get("mem_mb", 0))
        return job

    def _minutes(self, job: Any, partition_option: str) -> int:
        # Jobs that share a GPU may together take as long as they would one after another.
        timed = members(job) if _shares_one_gpu(job) else [self._request_of(job)]
        limits = [self._hook.run.studies[0].cluster.max_minutes]
        if partition_option:
            limits.append(time_limit(shlex.split(partition_option)[-1]))
        return self._watch(job).minutes(sum(each.resources.runtime for each in timed), limits)

    def _job_command(self, job: Any) -> str:
        """Snakemake runs in a job step, since only steps get the warning of a preemption."""
        snakemake = self.format_job_exec(job)
        if "mpi" in job.resources.keys():  # noqa: SIM118  # Such a rule calls srun itself.
            return snakemake
        request = self._request_of(job)
        if request is not job:
            snakemake += f" --cores {request.threads}"
        cpus = get_cpu_setting(request, gpu=bool(_gpu_options(job)))
        step = f"srun --ntasks=1 --cpu-bind=quiet {get_node_setting(job)} {cpus}"
        # A --precommand comes before this, and stays in the batch shell, which knows `module` and `source`.
        python = f"{self.get_python_executable()} -m snakemake "
        before, after = snakemake.split(f"{python}--snakefile ", 1)
        return f"{before}{step} {python}--snakefile {after}"

    def _accepted(self, info: SubmittedJobInfo) -> None:
        info.external_jobid = _submission(info).job_id
        log = self._log(info.job, str(info.external_jobid))
        self.logger.info(
            f"Job {info.job.jobid} has been submitted with SLURM jobid {info.external_jobid} (log: {log})."
        )

    def _log(self, job: Any, job_id: str) -> Path:
        kind = "group" if job.is_group() else "rule"
        return self.slurm_logdir / f"{kind}_{job.name}" / get_job_wildcards(job) / f"{job_id}.log"

    # Following

    async def check_active_jobs(self, active_jobs: list[SubmittedJobInfo]) -> AsyncIterator[SubmittedJobInfo]:
        """Look at the queue once, and yield the jobs that are still to be waited for."""
        first_pause = self.workflow.executor_settings.init_seconds_before_status_checks
        if not active_jobs:  # The first look can come before `__post_init__` has run.
            self.next_seconds_between_status_checks = first_pause
            return
        for info in active_jobs:
            if _submission(info).may_be_queued:
                _submission(info).settle(self._queue)
                if _submission(info).job_id:
                    self._accepted(info)

        submitted = {info.external_jobid: info for info in active_jobs if info.external_jobid}
        states = self._queue.states(submitted) if submitted else {}
        waiting = [info for job_id, info in submitted.items() if self._follow(job_id, info, states)]
        has_any_ended = len(waiting) < len(submitted)

        refused = [info for info in active_jobs if not info.external_jobid]
        while refused and self._submit(refused.pop(0).job):
            pass  # Once SLURM refuses one again, it has no room for the others either.
        for info in (*waiting, *refused):
            yield info

        longer_pause = min(1.5 * self.next_seconds_between_status_checks, _LONGEST_PAUSE * first_pause)
        self.next_seconds_between_status_checks = (
            first_pause if has_any_ended else max(longer_pause, first_pause)
        )

    def _follow(self, job_id: str, info: SubmittedJobInfo, states: Any) -> bool:
        """Act on a job's state. True if this submission is still to be waited for."""
        verdict, why = self._watch(info.job).look(job_id, states)
        if verdict is Verdict.WAIT:
            if why:
                self._say_once(why, f"SLURM job {job_id} {why} It stays in the queue.")
            return True
        if verdict is Verdict.DONE:
            self.report_job_success(info)
            _submission(info).tidy_up()
            if not self.executor_settings.keep_successful_logs:
                self._log(info.job, job_id).unlink(missing_ok=True)
            return False
        self._queue.cancel(job_id)  # If SLURM has requeued it, it must not run beside its successor.
        _submission(info).tidy_up()
        if verdict is Verdict.AGAIN:
            self.logger.warning(
                f"SLURM job {job_id} {why} It goes on from its saved state, and uses up no retry."
            )
            self._submit(info.job)
        else:
            self._give_up(info, f"SLURM job {job_id} {why}", aux_logs=[str(self._log(info.job, job_id))])
        return False

    def cancel_jobs(self, active_jobs: list[SubmittedJobInfo]) -> None:
        """By the run's name, which also reaches a job whose id sbatch never told."""
        if not self._queue.cancel_all():
            self.logger.warning(f"The jobs could not be cancelled. Try `scancel --name={self.run_uuid}`.")

    def _give_up(self, info: SubmittedJobInfo, why: str, **details: Any) -> None:
        """Snakemake then uses one of the job's retries, if it has any left."""
        self._hook.scheduler_said[info.job] = why
        self.report_job_error(info, msg=f"{why} ", **details)

    def _say_once(self, topic: str, message: str) -> None:
        if topic not in self._already_said:
            self._already_said.add(topic)
            self.logger.warning(f"note: {message}")

    def _watch(self, job: Any) -> Watch:
        if job not in self._watches:
            self._watches[job] = Watch(
                lambda: self._traces(job), self.workflow.execution_settings.latency_wait
            )
        return self._watches[job]

    def _traces(self, job_or_group: Any) -> Traces:
        hook = self._hook
        jobs = [hook.jobs[job] for job in members(job_or_group) if job in hook.jobs]
        outcomes = [hook.run.handover.outcome(job.first_output) for job in jobs]
        errors = [outcome for outcome in outcomes if outcome and outcome != FINISHED]
        saved_at = [job.state_file.stat().st_mtime_ns for job in jobs if job.state_file.exists()]
        return Traces(
            # A job without outputs leaves no word, so it is never known to have finished.
            finished=outcomes.count(FINISHED) == len(members(job_or_group)),
            failed=any(STOPPED not in error for error in errors),
            stopped=any(STOPPED in error for error in errors),
            progress=(outcomes.count(FINISHED), saved_at),
        )


def _submission(info: SubmittedJobInfo) -> Submission:
    assert info.aux
    return info.aux["submission"]


def _shares_one_gpu(job: Any) -> bool:
    return all(member.resources.get("gpu_turn") for member in members(job))


def _gpu_options(job: Any) -> list[str]:
    """The plugin refuses a type such as a100-80gb, and adds up the GPUs of members that are to share one."""
    asking = members(job) if _shares_one_gpu(job) else [job]
    count = max(each.resources.get("gpu", 0) for each in asking)
    options = []
    if gres := job.resources.get("gres"):
        options.append(f"--gres={gres}")
    if gpu_type := job.resources.get("gpu_model"):
        options.append(f"--gpus={gpu_type}:{count or 1}")
    elif count:
        options.append(f"--gpus={count}")
    return options


def _leave_allocation() -> None:
    """If Snakemake itself runs as a SLURM job, its jobs must not inherit that job's variables.

    The plugin would clear them too, and with them the way to the controller.
    """
    if "SLURM_JOB_ID" in os.environ:
        for name in list(os.environ):
            if name.startswith("SLURM_") and name not in _WAY_TO_THE_CONTROLLER:
                del os.environ[name]
