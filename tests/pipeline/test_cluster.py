"""The verdict on each state that SLURM reports. tests/cluster brings most about on real daemons."""

import asyncio
from types import SimpleNamespace

import pytest
import snakemake.api  # noqa: F401  Its other modules import only after this one.

from wcst.engine.pipeline import cluster
from wcst.engine.pipeline.cluster import Progress, State, Verdict, Watch
from wcst.engine.pipeline.internals import slurm


@pytest.fixture(autouse=True)
def asked(monkeypatch):
    """No command reaches a cluster that this machine may belong to."""
    answers = {}
    monkeypatch.setattr(cluster, "_ask", lambda *command: answers.get(command[0]))
    return answers


def verdicts(state, marks, finished=False, failed=False):
    """Each try leaves the next mark."""
    left = [0]
    watch, found = Watch(lambda: Progress(finished, failed, left[0]), latency=0), []
    for mark in marks:
        watch.submitting()
        left[0] = mark
        found.append(watch.look("7", {"7": state} if state else {})[0].name)
    return found


@pytest.mark.parametrize(
    ("state", "marks", "expected"),
    [
        (State("PREEMPTED"), [0] * 9, ["AGAIN"] * 9),
        (State("TIMEOUT"), [1, 2, 3, 4, 5, 5], ["AGAIN"] * 5 + ["FAILED"]),
        (State("NODE_FAIL"), [0] * 4, ["AGAIN"] * 3 + ["FAILED"]),
        (None, [0, 0, 1, 1, 1, 1, 1], ["AGAIN"] * 6 + ["FAILED"]),
        (State("PENDING", "launch failed requeued held"), [0], ["AGAIN"]),
        (State("PENDING", "QOSMaxWallDurationPerJobLimit"), [0], ["FAILED"]),
        (State("PENDING", "QOSMaxJobsPerUserLimit"), [0], ["WAIT"]),
        (State("CANCELLED"), [1], ["FAILED"]),
    ],
)
def test_a_job_goes_on_for_nothing_only_while_that_can_help(state, marks, expected):
    assert verdicts(state, marks) == expected


def test_a_job_that_left_the_queue_is_judged_by_its_own_word():
    assert verdicts(None, [1], finished=True) + verdicts(None, [1], failed=True) == ["DONE", "FAILED"]


def test_accounting_speaks_for_the_jobs_that_have_ended_and_left_the_queue(asked):
    assert cluster.states("run", ["1"]) is None
    asked |= {"squeue": "1|RUNNING|None\n", "sacct": "2|CANCELLED by 0\n3|RUNNING\n"}
    assert cluster.states("run", ["1", "2", "3"]) == {"1": State("RUNNING", "None"), "2": State("CANCELLED")}


def test_neither_a_silent_controller_nor_a_limit_of_no_jobs_is_waited_for_for_ever(asked, monkeypatch):
    watch, seen = Watch(lambda: Progress(False, False, 0), latency=0), []
    for hour, queue in enumerate(["1 running", "1 running", "1 running", "", ""]):
        monkeypatch.setattr(cluster.time, "monotonic", lambda hour=hour: 3000 * hour)
        asked["squeue"] = queue
        watch.submitting()
        seen.append(watch.waits_for_room("sbatch: error: QOSMaxSubmitJobPerUserLimit"))
    assert seen == [True, True, True, True, False]
    assert watch.look("7", None)[0] is Verdict.WAIT
    monkeypatch.setattr(cluster.time, "monotonic", lambda: 10**6)
    assert watch.look("7", None)[0] is Verdict.FAILED


@pytest.mark.parametrize(
    ("text", "minutes"), [("infinite", None), ("30:00", 30), ("2-12:00:00\n4:00:00", 240)]
)
def test_a_partitions_time_limit_is_read(asked, text, minutes):
    asked["sinfo"] = text
    assert cluster.time_limit.__wrapped__("gpu") == minutes


def test_the_first_look_at_the_queue_needs_nothing_of_an_executor_that_is_still_being_built():
    """The plugin starts its thread first. An error there would end it in silence, and the run would hang."""
    settings = SimpleNamespace(init_seconds_before_status_checks=1)
    executor = SimpleNamespace(workflow=SimpleNamespace(executor_settings=settings))

    async def look():
        return [job async for job in slurm._check_active_jobs(None, executor, [])]

    assert asyncio.run(look()) == [] and executor.next_seconds_between_status_checks == 1
