"""Following a job through SLURM, so that no wait is endless, and the cluster's doings cost no retry."""

import enum
import os
import re
import subprocess
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from typing import NamedTuple

_PATIENCE_SECONDS = 3600
"""With a controller that does not answer, or refuses a job although the user has none queued."""
_FREE_TRIES_WITHOUT_PROGRESS = 3
_LOST = ("NODE_FAIL", "BOOT_FAIL", "GONE")
_FAILED = ("FAILED", "CANCELLED", "DEADLINE", "OUT_OF_MEMORY", "SPECIAL_EXIT", "REVOKED")
_NO_ROOM = re.compile(
    r"(Max|Grp)Submit|temporarily unable|temporarily unavailable|Socket timed out|Unable to contact"
)
_TOO_LONG = re.compile(r"PartitionTimeLimit|MaxWallDuration|time limit is invalid")
_NEVER_STARTS = re.compile(
    r"PartitionConfig|PartitionNodeLimit|BadConstraints|Invalid(QOS|Account)|NotAllowed|Max\w+PerJob|QOSMin"
)
_SHORTEN = "Set cluster.max_minutes to the longest time that a job may ask for."


class Verdict(enum.Enum):
    WAIT = enum.auto()
    DONE = enum.auto()
    AGAIN = enum.auto()
    """Submit it again, as the same attempt."""
    FAILED = enum.auto()


class State(NamedTuple):
    name: str
    reason: str = ""


class Progress(NamedTuple):
    """What a job's members have left on disk."""

    finished: bool
    failed: bool
    """One said why, and it was not for being told to stop."""
    mark: object
    """It changes whenever one of them ends, or saves its state."""


class Watch:
    """One job or group, over all its submissions."""

    def __init__(self, progress: Callable[[], Progress], latency: float) -> None:
        self._progress, self._latency = progress, latency
        self.verdict = Verdict.WAIT
        self.refused_since: float | None = None
        self._timeouts = self._fruitless = 0
        self._was_refused: float | None = None
        self._since: dict[str, float] = {}
        self._mark: object = None

    def submitting(self) -> None:
        self.verdict, self._mark, self._since = Verdict.WAIT, self._progress().mark, {}
        self._was_refused, self.refused_since = self.refused_since, None

    def minutes(self, asked: int, limits: Iterable[int | None]) -> int:
        return min(asked * 2**self._timeouts, *filter(None, limits), 10**6)

    def waits_for_room(self, said: str) -> bool:
        if not _NO_ROOM.search(said):
            return False
        now = time.monotonic()
        has_jobs = _ask("squeue", "--me", "--noheader")
        self.refused_since = now if has_jobs or self._was_refused is None else self._was_refused
        if now - self.refused_since > _PATIENCE_SECONDS:
            self.refused_since = None
        return self.refused_since is not None

    def look(self, job: str, states: Mapping[str, State] | None) -> tuple[Verdict, str]:
        """`states` is None if the controller did not answer."""
        state = State("SILENT") if states is None else states.get(job, State("GONE"))
        since = self._since.get(state.name, time.monotonic())
        self._since = {state.name: since}
        self.verdict, why = self._judge(state, time.monotonic() - since)
        if self.verdict in (Verdict.AGAIN, Verdict.FAILED):
            _ask("scancel", job)  # If SLURM has requeued it, it must not run beside its successor.
        return self.verdict, f"SLURM job {job} {why}"

    def _judge(self, state: State, seconds: float) -> tuple[Verdict, str]:
        if state.name == "SILENT" and seconds > _PATIENCE_SECONDS:
            return Verdict.FAILED, "cannot be followed: squeue has not answered for an hour."
        if state.name == "PENDING" and _TOO_LONG.search(state.reason):
            return Verdict.FAILED, f"can never start ({state.reason}). {_SHORTEN}"
        if state.name == "PENDING" and _NEVER_STARTS.search(state.reason):
            return Verdict.FAILED, f"can never start ({state.reason}). Check the keys under `cluster`."
        if state.name == "COMPLETED":
            return Verdict.DONE, ""
        lost = state.name in _LOST or "requeued" in state.reason  # A failed launch is held for good.
        if not lost and state.name not in (*_FAILED, "PREEMPTED", "TIMEOUT"):
            return Verdict.WAIT, ""

        progress = self._progress()
        if state.name == "GONE" and progress.finished:
            return Verdict.DONE, ""
        if state.name == "GONE" and seconds < self._latency:
            return Verdict.WAIT, ""  # What it wrote may not show here yet.
        why = "left the queue unfinished." if state.name == "GONE" else f"ended as {state.name}."
        if state.name == "PREEMPTED":
            return Verdict.AGAIN, why
        if state.name in _FAILED or (state.name == "GONE" and progress.failed):
            return Verdict.FAILED, why
        self._fruitless = 0 if progress.mark != self._mark else self._fruitless + 1
        self._timeouts += state.name in (
            "TIMEOUT",
            "GONE",
        )  # Without accounting, the two cannot be told apart.
        spare = _FREE_TRIES_WITHOUT_PROGRESS if lost else 0
        return Verdict.AGAIN if self._fruitless <= spare else Verdict.FAILED, why


def states(name: str, jobs: Collection[str], clusters: Collection[str] = ()) -> dict[str, State] | None:
    """From the queue, and for the jobs that have left it from accounting, where there is any."""
    where = [f"--clusters={','.join(clusters)}"] if clusters else []
    queue = _ask(
        "squeue", *where, f"--name={name}", "--states=all", "--array", "--noheader", "--format=%i|%T|%r"
    )
    if queue is None:
        return None
    found = _parsed(queue)
    if gone := [job for job in jobs if job not in found]:
        listed = _ask("sacct", *where, "-X", "-n", "-P", f"--jobs={','.join(gone)}", "--format=JobID,State")
        # Accounting lags, and may still have a job as running.
        ended = ("COMPLETED", "PREEMPTED", "TIMEOUT", *_FAILED, *_LOST)
        found |= {job: state for job, state in _parsed(listed or "").items() if state.name in ended}
    return found


@cache
def time_limit(partitions: str) -> int | None:
    """The minutes that all of these allow."""
    limits = []
    for text in (_ask("sinfo", "--noheader", f"--partition={partitions}", "--format=%l") or "").split():
        if found := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):\d+", text):
            days, hours, minutes = (int(part or 0) for part in found.groups())
            limits.append((days * 24 + hours) * 60 + minutes)
    return min(limits, default=None)


def refusal(said: str) -> str:
    lines = re.findall(r"sbatch: (?:error: )?(.*?)(?:'\.)?$", said, re.MULTILINE) or [said]
    way_out = _SHORTEN if _TOO_LONG.search(said) else "Check the keys under `cluster`, such as cpu_partition."
    return f"SLURM refused the job: {'; '.join(lines)}. {way_out}"


def site_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name in ("SLURM_CONF", "SLURM_CONF_SERVER")}


def _parsed(text: str) -> dict[str, State]:
    rows = (line.split("|") for line in text.splitlines() if "|" in line)
    return {job: State(state.partition(" ")[0], *reason[:1]) for job, state, *reason in rows}


def _ask(*command: str) -> str | None:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    except (OSError, subprocess.SubprocessError):
        return None
