"""What wcst makes of SLURM's answers, which stand-ins give here. cluster/ has the real daemons."""

import os
import re
import subprocess

import pytest
import snakemake.api  # noqa: F401  Its other modules import only after this one.
from projects import REPOSITORY

from wcst.engine.cluster import queue
from wcst.engine.cluster import watch as watch_module
from wcst.engine.cluster.queue import Queue, State
from wcst.engine.cluster.submission import Submission
from wcst.engine.cluster.watch import Traces, Verdict, Watch
from wcst.engine.hooks import patches
from wcst.errors import InputError

TIMED_OUT = "sbatch: error: Batch job submission failed: Socket timed out on send/recv operation"


@pytest.fixture(autouse=True)
def answers(monkeypatch):
    """What each command prints. No command reaches a cluster that this machine may belong to."""
    by_command = {}
    monkeypatch.setattr(queue, "ask", lambda *command: by_command.get(command[0]))
    return by_command


@pytest.fixture
def clock(monkeypatch):
    class Clock:
        seconds = 0

        def monotonic(self):
            return self.seconds

    monkeypatch.setattr(watch_module, "time", clock := Clock())
    return clock


def verdicts(state, progress_by_try, **traces):
    """The verdict on each try that ends in this state."""
    progress = [0]
    watch = Watch(lambda: Traces(progress=progress[0], **traces), latency=0)
    found = []
    for left in progress_by_try:
        watch.submitting()
        progress[0] = left
        found.append(watch.look("7", {"7": state} if state else {}).verdict.name)
    return found


def while_pending(clock, reasons, minutes_apart):
    watch = Watch(Traces, latency=0)
    watch.submitting()
    found = []
    for reason in reasons:
        found.append(watch.look("7", {"7": State("PENDING", reason)}))
        clock.seconds += 60 * minutes_apart
    return found


@pytest.mark.parametrize(
    ("state", "progress", "expected"),
    [
        (State("PREEMPTED"), [0] * 9, ["AGAIN"] * 9),
        (State("FAILED", "NonZeroExitCode", was_preempted=True), [0] * 9, ["AGAIN"] * 9),
        (State("FAILED", "NonZeroExitCode"), [1], ["FAILED"]),
        (State("TIMEOUT"), [1, 2, 3, 4, 5, 5], ["AGAIN"] * 5 + ["FAILED"]),
        (State("NODE_FAIL"), [0] * 4, ["AGAIN"] * 3 + ["FAILED"]),
        (None, [0, 0, 1, 1, 1, 1, 1], ["AGAIN"] * 6 + ["FAILED"]),
        (State("CANCELLED"), [1], ["FAILED"]),
    ],
)
def test_a_job_goes_on_without_a_retry_only_while_that_can_help(state, progress, expected):
    assert verdicts(state, progress) == expected


def test_a_job_that_left_the_queue_is_judged_by_its_own_word():
    assert verdicts(None, [1], finished=True) == ["DONE"]
    assert verdicts(None, [1], failed=True) == ["FAILED"]


def test_a_preemption_that_accounting_calls_failed_is_told_by_the_jobs_own_word():
    assert verdicts(State("FAILED"), [1, 2, 3, 4, 5], stopped=True) == ["AGAIN"] * 5
    assert verdicts(State("FAILED"), [1], stopped=True, failed=True) == ["FAILED"]


@pytest.mark.parametrize(
    "reason",
    [
        "InvalidAccount",
        "PartitionNodeLimit",
        "ReqNodeNotAvail, UnavailableNodes:gpu[1-4]",
        "QOSMaxJobsPerUserLimit",
        "AssocGrpBillingMinutes",
    ],
)
def test_a_job_whose_wait_may_end_is_never_cancelled_and_its_reason_is_told_after_a_while(clock, reason):
    first, *later = while_pending(clock, [reason] * 50, minutes_apart=60)
    assert first == (Verdict.WAIT, "")
    assert set(later) == {(Verdict.WAIT, f"has been pending for a long time ({reason.split(',')[0]}).")}


@pytest.mark.parametrize(
    ("reason", "verdict"),
    [
        ("QOSMaxGRESPerNode", Verdict.FAILED),
        ("PartitionConfig", Verdict.FAILED),
        ("MaxMemPerLimit", Verdict.FAILED),
        ("ReservationDeleted", Verdict.FAILED),
        ("JobHoldMaxRequeue", Verdict.AGAIN),
        ("launch failed requeued held", Verdict.AGAIN),
    ],
)
def test_a_reason_that_no_waiting_mends_ends_the_wait_only_once_it_has_lasted(clock, reason, verdict):
    *earlier, last = while_pending(
        clock, [reason, reason, "Priority", reason, reason, reason], minutes_apart=1
    )
    assert {judgement.verdict for judgement in earlier} == {Verdict.WAIT}
    assert last.verdict is verdict and reason in last.why


def test_accounting_speaks_for_the_jobs_that_have_ended_and_left_the_queue(answers):
    assert Queue("run").states(["1"]) is None
    answers["squeue"] = "CLUSTER: big\n1|RUNNING|N/A|None\n4|FAILED|2025-01-31T10:00:00|NonZeroExitCode\n"
    answers["sacct"] = "2|CANCELLED by 0\n3|RUNNING\n"
    assert Queue("run").states(["1", "2", "3", "4"]) == {
        "1": State("RUNNING", "None"),
        "2": State("CANCELLED"),
        "4": State("FAILED", "NonZeroExitCode", was_preempted=True),
    }


def test_neither_a_silent_controller_nor_a_limit_of_no_jobs_is_waited_for_for_ever(answers, clock):
    watch = Watch(Traces, latency=0)
    patience = []
    for users_jobs in ["1 running", "1 running", "1 running", "", ""]:
        answers["squeue"] = users_jobs
        patience.append(watch.has_patience_with_refusal())
        clock.seconds += 3000
    assert patience == [True, True, True, True, False]
    assert watch.look("7", None).verdict is Verdict.WAIT
    clock.seconds += 4000
    assert watch.look("7", None).verdict is Verdict.FAILED


@pytest.mark.parametrize(
    ("text", "minutes"), [("infinite", None), ("30:00", 30), ("2-12:00:00\n4:00:00", 240)]
)
def test_a_partitions_time_limit_is_read(answers, text, minutes):
    answers["sinfo"] = text
    assert queue.time_limit.__wrapped__("gpu") == minutes


@pytest.fixture
def unanswered(tmp_path, monkeypatch):
    """A submission that the controller took, though sbatch timed out. Its script waits in the file `job`."""
    monkeypatch.chdir(tmp_path)
    submission = Submission(tmp_path / "a folder")
    submission.send(f"cat > job; echo '{TIMED_OUT}' >&2; exit 1", "echo ran >> runs")
    assert submission.may_be_queued and submission.is_worth_another_try
    return submission


def start_job(job_id):
    return subprocess.run(
        ["bash", "job"], env=os.environ | {"SLURM_JOB_ID": job_id}, capture_output=True
    ).returncode


def test_a_job_whose_submission_timed_out_is_found_in_the_queue(unanswered, answers):
    answers["squeue"] = f"6|rule_train_another\n7|rule_train_{unanswered.token}\n"
    unanswered.settle(Queue("run"))
    assert unanswered.job_id == "7" and start_job("7") == 0


def test_one_that_shows_up_only_after_it_was_given_up_never_runs(unanswered, tmp_path):
    unanswered.settle(Queue("run"))
    assert unanswered.job_id is None and start_job("7") == 1 and not (tmp_path / "runs").exists()


def test_one_that_started_unseen_is_followed_and_may_be_requeued(unanswered, tmp_path):
    assert start_job("7") == 0
    unanswered.settle(Queue("run"))
    assert unanswered.job_id == "7" and start_job("7") == 0 and start_job("8") == 1
    assert (tmp_path / "runs").read_text() == "ran\nran\n"


@pytest.mark.parametrize(
    ("sbatch", "job_id", "is_worth_another_try"),
    [
        ("echo 'Your quota is 80% full'; echo '7;big'", "7", False),
        ("echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1", None, True),
        ("echo 'sbatch: error: invalid partition specified: gpu' >&2; exit 1", None, False),
    ],
)
def test_sbatchs_answer_is_read(tmp_path, sbatch, job_id, is_worth_another_try):
    submission = Submission(tmp_path)
    submission.send(sbatch, "true")
    assert (submission.job_id, submission.is_worth_another_try) == (job_id, is_worth_another_try)
    assert not submission.may_be_queued


@pytest.mark.parametrize("patch", patches.PATCHES, ids=lambda patch: patch.method)
@pytest.mark.parametrize("changed", [None, lambda self, another_parameter: None])
def test_a_snakemake_whose_methods_have_changed_is_refused_at_the_start(monkeypatch, patch, changed):
    monkeypatch.setattr(patch.owner, patch.method, changed)
    with pytest.raises(InputError, match=f"does not work with snakemake .*{patch.method} has changed"):
        patches.install.__wrapped__()


def test_a_snakemake_that_has_renamed_a_private_attribute_is_refused_at_the_start(monkeypatch):
    def without_it(self):
        self._checkpoint_jobs = self._finished = self._len = self._n_until_ready = self._to_run = None

    monkeypatch.setattr(patches.DAG, "__init__", without_it)
    with pytest.raises(InputError, match=r"does not work with snakemake .*DAG._needrun has changed"):
        patches.install.__wrapped__()


def test_every_private_name_that_the_engine_and_the_rules_use_is_checked():
    files = [*(REPOSITORY / "src/wcst/engine").rglob("*.py"), *(REPOSITORY / "rules").glob("*.smk")]
    pattern = r"\b(?!self|sys|torch|importlib|handover)\w+\.(_[a-z]\w*)"  # Those are not Snakemake's.
    used = {name for file in files for name in re.findall(pattern, file.read_text())}
    checked = [*patches.PRIVATE_METHODS.values(), *patches.PRIVATE_ATTRIBUTES.values()]
    assert used == {name for names in checked for name in names}
