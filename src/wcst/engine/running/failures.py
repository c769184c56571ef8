"""Why a job failed, in words, told once at the end of the run."""

import signal
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from wcst.engine.jobs.runner import explain
from wcst.engine.running.execute import ScriptError
from wcst.engine.staleness.job import Job

STOPPED = "killed by SIGTERM"
"""In the cause of a job that was told to stop, as by a scheduler, and has no fault of its own."""

_ADVICE_BY_SIGNAL = {
    signal.SIGKILL: "That is how the system ends a job that takes too much memory: run fewer at once, or "
    "give it more.",
    signal.SIGXFSZ: "A file grew beyond its limit: make room.",
}
_CAUSE_BY_SLURM_STATE = {
    "OUT_OF_MEMORY": "The job ran out of memory. Give it more with --set-resources RULE:mem_mb=N.",
    "TIMEOUT": "The job ran out of time before it saved anything. Raise cluster.max_minutes, if that is set.",
}


class Failure(NamedTuple):
    job: Job
    cause: str


def cause(error: BaseException) -> str:
    """Why a job failed, from the error that running it raised."""
    if isinstance(error, ScriptError):
        return str(error)
    if not isinstance(error, subprocess.CalledProcessError):
        return explain(error)
    # A shell, and a script that catches a signal, end with 128 and the signal's number.
    number = -error.returncode if error.returncode < 0 else error.returncode - 128
    if number not in set(signal.Signals):
        return f"The command ended with status {error.returncode}."
    killer = signal.Signals(number)
    advice = _ADVICE_BY_SIGNAL.get(killer, "")
    return f"The job was killed by {killer.name} ({signal.strsignal(killer)}). {advice}".strip()


def final_cause(job_said: str | None, scheduler_said: str) -> str:
    """A job knows best what went wrong in it, but only the scheduler knows why it stopped the job."""
    for state, known_cause in _CAUSE_BY_SLURM_STATE.items():
        if state in scheduler_said:
            return known_cause
    return (
        job_said
        or scheduler_said
        or "The job failed before it could say why; see Snakemake's lines above, or .snakemake/log."
    )


def summary(failures: Iterable[Failure]) -> str:
    """Each cause once, with the first of the jobs that it befell."""
    jobs_by_cause = defaultdict(list)
    for failure in sorted(failures, key=lambda failure: failure.job.title):
        jobs_by_cause[failure.cause].append(failure.job)
    lines = []
    for shared_cause, (first, *others) in jobs_by_cause.items():
        where = f"  in {first.title}"
        if others:
            where += f" and {len(others)} more"
        if first.log:
            where += f"; log: {first.log}"
        lines += [f"error: {shared_cause}", where]
    if not lines:
        lines.append("The run stopped before its end.")
    return "\n".join([*lines, "Finished results are kept: the same command goes on from here."])
