"""Asking SLURM about this user's jobs."""

import re
import subprocess
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

FAILED_STATES = ("FAILED", "CANCELLED", "DEADLINE", "OUT_OF_MEMORY", "SPECIAL_EXIT", "REVOKED")
LOST_STATES = ("NODE_FAIL", "BOOT_FAIL")
END_STATES = ("COMPLETED", "PREEMPTED", "TIMEOUT", *FAILED_STATES, *LOST_STATES)

# `--me` spares the controller from sending every user's jobs, which it does for `--name` alone.
# Without `--all`, a user without privileges is not shown their own jobs in a hidden partition.
_SQUEUE = ("squeue", "--me", "--all", "--noheader")
_SECONDS_TO_ANSWER = 120


class State(NamedTuple):
    name: str
    reason: str = ""
    was_preempted: bool = False
    """True from the warning that begins a grace time, whatever state the job then ends in."""


class Queue:
    """The jobs of one run, which all have its name."""

    def __init__(self, run_name: str) -> None:
        self._run_name = run_name
        self.clusters: set[str] = set()
        """Those that jobs were sent to, on a site that has several."""

    def states(self, job_ids: Collection[str]) -> dict[str, State] | None:
        """The state of each job that the queue or accounting knows. None if the controller is silent."""
        rows = self._squeue("JobID:|,State:|,PreemptTime:|,Reason:")
        if rows is None:
            return None
        found = {
            job_id: State(name, reason, was_preempted=preempt_time[:1].isdigit())
            for job_id, name, preempt_time, reason in rows
        }
        if gone := [job_id for job_id in job_ids if job_id not in found]:
            found |= self._ended_by_accounting(gone)
        return found

    def find(self, word_in_comment: str) -> str | None:
        """The id of the job whose comment has this word."""
        rows = self._squeue("JobID:|,Comment:") or []
        return next((job_id for job_id, comment in rows if word_in_comment in comment), None)

    def cancel(self, job_id: str) -> None:
        ask("scancel", *self._where(), job_id)

    def cancel_all(self) -> bool:
        """False if the controller does not answer."""
        return ask("scancel", *self._where(), "--me", f"--name={self._run_name}") is not None

    def _squeue(self, fields: str) -> list[list[str]] | None:
        text = ask(*_SQUEUE, *self._where(), f"--name={self._run_name}", "--states=all", f"--Format={fields}")
        return None if text is None else _rows(text, columns=fields.count("|") + 1)

    def _ended_by_accounting(self, job_ids: list[str]) -> dict[str, State]:
        """Empty on a site without accounting."""
        jobs = f"--jobs={','.join(job_ids)}"
        text = ask(
            "sacct",
            *self._where(),
            jobs,
            "--allocations",
            "--noheader",
            "--parsable2",
            "--format=JobID,State",
        )
        # A state may go on, as in "CANCELLED by 1000". Accounting lags, and may still have a job as running.
        names = {job_id: state.partition(" ")[0] for job_id, state in _rows(text or "", columns=2)}
        return {job_id: State(name) for job_id, name in names.items() if name in END_STATES}

    def _where(self) -> list[str]:
        return [f"--clusters={','.join(sorted(self.clusters))}"] if self.clusters else []


def user_has_jobs() -> bool:
    return bool(ask(*_SQUEUE))


@cache
def time_limit(partitions: str) -> int | None:
    """The minutes that each of these comma-separated partitions allows. None if there is no limit."""
    limits = []
    for text in (ask("sinfo", "--noheader", f"--partition={partitions}", "--format=%l") or "").split():
        if found := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):\d+", text):
            days, hours, minutes = (int(part or 0) for part in found.groups())
            limits.append((days * 24 + hours) * 60 + minutes)
    return min(limits, default=None)


def ask(*command: str) -> str | None:
    """What one of SLURM's commands prints, or None if it fails."""
    try:
        return subprocess.run(
            command, capture_output=True, text=True, check=True, timeout=_SECONDS_TO_ANSWER
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None


def _rows(text: str, columns: int) -> list[list[str]]:
    """The lines that have these many columns. The last column is free text, and may hold bars itself."""
    rows = ([cell.strip() for cell in line.split("|", columns - 1)] for line in text.splitlines())
    return [row for row in rows if len(row) == columns]
