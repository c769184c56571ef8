"""Deciding what a job's state in SLURM means: no wait is endless, and the cluster's doings cost no retry."""

import enum
import re
import time
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from wcst.engine.cluster import queue
from wcst.engine.cluster.queue import FAILED_STATES, LOST_STATES, State

PATIENCE_SECONDS = 3600
"""With a controller that does not answer, or that refuses a job although the user has none queued."""
HOPELESS_AFTER_SECONDS = 120
"""So long a pending job must show a hopeless reason. SLURM shows some reasons only until it looks again."""
LONG_WAIT_SECONDS = 600
"""After so long, the user is told why a job is pending."""
_FREE_TRIES_WITHOUT_PROGRESS = 3
_LONGEST_MINUTES = 10**6

# Two states of our own.
_SILENT = "SILENT"
"""The controller did not answer."""
_GONE = "GONE"
"""Neither the queue nor accounting knows the job."""

_ASKS_TOO_LONG = re.compile(r"PartitionTimeLimit|MaxWallDuration|time limit is invalid")
# These say that the job itself breaks a rule, which no waiting mends. Some that sound alike are not here:
# PartitionNodeLimit also shows while nodes are drained, SLURM 23.11 without accounting shows InvalidAccount
# for healthy jobs, and a group's budget (AssocGrp…Minutes) may be renewed.
_BREAKS_A_RULE = re.compile(
    r"Max\w+Per(Job|Node)|MaxMemPerLimit|QOSMin|PartitionConfig"
    r"|NotAllowed|InvalidQOS|BadConstraints|ReservationDeleted"
    r"|(not permitted to|can't) use this partition"
)
# After a launch that failed, SLURM holds a job until someone releases it.
_HELD_AFTER_REQUEUE = re.compile(r"requeued|JobHoldMaxRequeue")
_SHORTEN = "Set cluster.max_minutes to the longest time that a job may ask for."


class Verdict(enum.Enum):
    WAIT = enum.auto()
    DONE = enum.auto()
    AGAIN = enum.auto()
    """Submit it again, as the same attempt."""
    FAILED = enum.auto()


class Judgement(NamedTuple):
    verdict: Verdict
    why: str = ""
    """It continues "SLURM job 7 …". With `WAIT`, it is something that the user should hear once."""


class Traces(NamedTuple):
    """What a job, or the members of a group, have left on disk."""

    finished: bool = False
    failed: bool = False
    """One has said why it failed, and that was not for being told to stop."""
    stopped: bool = False
    """One was told to stop."""
    progress: object = None
    """A value that changes whenever one of them finishes, or saves its state."""


class Watch:
    """Follows one job or group over all its submissions."""

    def __init__(self, traces: Callable[[], Traces], latency: float) -> None:
        """`latency` is the time in seconds that a file may take to show on another node."""
        self._traces = traces
        self._latency = latency
        self._timeouts = 0
        self._tries_without_progress = 0
        self._progress_at_submission: object = None
        self._refused_since: float | None = None
        self._state_since: dict[str, float] = {}
        self._reason_since: dict[str, float] = {}

    def minutes(self, asked: int, limits: Iterable[int | None]) -> int:
        """The time to ask for: twice as much after each time-out, and within every limit."""
        return min(asked * 2**self._timeouts, *filter(None, limits), _LONGEST_MINUTES)

    def submitting(self) -> None:
        self._progress_at_submission = self._traces().progress
        self._state_since = {}
        self._reason_since = {}

    def has_patience_with_refusal(self) -> bool:
        """Whether to try again after a refusal that may pass. Room will come while the user has jobs."""
        now = time.monotonic()
        if self._refused_since is None or queue.user_has_jobs():
            self._refused_since = now
        if now - self._refused_since <= PATIENCE_SECONDS:
            return True
        self._refused_since = None
        return False

    def look(self, job_id: str, states: Mapping[str, State] | None) -> Judgement:
        """`states` is None if the controller did not answer."""
        self._refused_since = None
        state = State(_SILENT) if states is None else states.get(job_id, State(_GONE))
        now = time.monotonic()
        self._state_since = {state.name: self._state_since.get(state.name, now)}
        self._reason_since = {state.reason: self._reason_since.get(state.reason, now)}
        seconds = now - self._state_since[state.name]

        if state.name == _SILENT and seconds > PATIENCE_SECONDS:
            return Judgement(Verdict.FAILED, "cannot be followed: squeue has not answered for an hour.")
        if state.name == _GONE:
            return self._judge_gone(seconds)
        if state.name in ("PENDING", "REQUEUE_HOLD"):
            return self._judge_pending(state.reason, seconds, now - self._reason_since[state.reason])
        if state.name in queue.END_STATES:
            return self._judge_ended(state)
        return Judgement(Verdict.WAIT)

    def _judge_pending(self, reason: str, seconds_pending: float, seconds_for_reason: float) -> Judgement:
        persists = seconds_for_reason >= HOPELESS_AFTER_SECONDS
        if persists and _ASKS_TOO_LONG.search(reason):
            return Judgement(Verdict.FAILED, f"can never start ({reason}). {_SHORTEN}")
        if persists and _BREAKS_A_RULE.search(reason):
            return Judgement(Verdict.FAILED, f"can never start ({reason}). Check the keys under `cluster`.")
        if persists and _HELD_AFTER_REQUEUE.search(reason):
            return self._again_if_it_helps(f"is held ({reason}).", _FREE_TRIES_WITHOUT_PROGRESS)
        if seconds_pending >= LONG_WAIT_SECONDS:
            without_nodes = reason.partition(", UnavailableNodes")[0]  # Each new list would make it news.
            return Judgement(Verdict.WAIT, f"has been pending for a long time ({without_nodes}).")
        return Judgement(Verdict.WAIT)

    def _judge_ended(self, state: State) -> Judgement:
        why = f"ended as {state.name}."
        if state.name == "COMPLETED":
            return Judgement(Verdict.DONE)
        # Up to SLURM 23.11, a job that exits on the warning of a preemption with a grace time has FAILED.
        if state.name == "PREEMPTED" or (state.name == "FAILED" and state.was_preempted):
            return Judgement(Verdict.AGAIN, "was preempted.")
        if state.name == "FAILED":
            # Accounting does not tell of that warning, but the job does.
            traces = self._traces()
            if traces.stopped and not traces.failed:
                return self._again_if_it_helps("was told to stop.", _FREE_TRIES_WITHOUT_PROGRESS)
        if state.name in FAILED_STATES:
            return Judgement(Verdict.FAILED, why)
        if state.name in LOST_STATES:
            return self._again_if_it_helps(why, _FREE_TRIES_WITHOUT_PROGRESS)
        self._timeouts += 1
        return self._again_if_it_helps(why, free_tries=0)

    def _judge_gone(self, seconds: float) -> Judgement:
        traces = self._traces()
        why = "left the queue unfinished."
        if traces.finished:
            return Judgement(Verdict.DONE)
        if seconds < self._latency:
            return Judgement(Verdict.WAIT)  # What it wrote may not show here yet.
        if traces.failed:
            return Judgement(Verdict.FAILED, why)
        self._timeouts += 1  # Without accounting, a time-out cannot be told from a lost node.
        return self._again_if_it_helps(why, _FREE_TRIES_WITHOUT_PROGRESS)

    def _again_if_it_helps(self, why: str, free_tries: int) -> Judgement:
        """A job goes on without using a retry while it makes progress, and for `free_tries` without any."""
        if self._traces().progress == self._progress_at_submission:
            self._tries_without_progress += 1
        else:
            self._tries_without_progress = 0
        return Judgement(Verdict.AGAIN if self._tries_without_progress <= free_tries else Verdict.FAILED, why)


def explain_refusal(sbatch_said: str) -> str:
    lines = [re.sub(r"^sbatch: (error: )?", "", line).rstrip(".") for line in sbatch_said.splitlines()]
    way_out = "Check the keys under `cluster`, such as cpu_partition."
    if _ASKS_TOO_LONG.search(sbatch_said):
        way_out = _SHORTEN
    return f"SLURM refused the job: {'; '.join(lines)}. {way_out}"
