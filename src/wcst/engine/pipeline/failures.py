"""Why a job failed, in words, told once at the end of the run."""

import signal
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from wcst.engine.jobs.runner import explain
from wcst.engine.pipeline.execute import ScriptError

STOPPED = "killed by SIGTERM"
_SIGNALS = {
    signal.SIGKILL: "That is how the system ends a job that takes too much memory: run fewer at once, or "
    "give it more.",
    signal.SIGXFSZ: "A file grew beyond its limit: make room.",
}
_SCHEDULERS = {
    "OUT_OF_MEMORY": "The job ran out of memory. Give it more with --set-resources RULE:mem_mb=N.",
    "TIMEOUT": "The job ran out of time before it saved anything. Raise cluster.max_minutes, if that is set.",
}


class Failure(NamedTuple):
    job: str
    message: str
    log: str | None


def cause(error: BaseException) -> str:
    if isinstance(error, ScriptError):
        return str(error)
    if not isinstance(error, subprocess.CalledProcessError):
        return explain(error)
    # A shell, and a script that catches the signal, report it as 128 and its number.
    number = -error.returncode if error.returncode < 0 else error.returncode - 128
    if number not in set(signal.Signals):
        return f"The command ended with status {error.returncode}."
    found = signal.Signals(number)
    return (
        f"The job was killed by {found.name} ({signal.strsignal(found)}). {_SIGNALS.get(found, '')}".strip()
    )


def final_cause(own: str | None, scheduler: str) -> str:
    """The scheduler knows better than a job why it was stopped."""
    if known := next((message for status, message in _SCHEDULERS.items() if status in scheduler), None):
        return known
    return own or scheduler.strip() or "The job failed before it could say why; see Snakemake's lines above."


def summary(failures: Iterable[Failure]) -> str:
    by_message = defaultdict(list)
    for failure in sorted(failures, key=lambda failure: failure.job):
        by_message[failure.message].append(failure)
    lines = []
    for message, (first, *others) in by_message.items():
        more = f" and {len(others)} more" if others else ""
        lines += [f"error: {message}", f"  in {first.job}{more}" + f"; log: {first.log}" * bool(first.log)]
    ending = "Finished results are kept: the same command goes on from here."
    return "\n".join([*(lines or ["The run stopped before its end."]), ending])
