"""profiles/slurm against real daemons without accounting: `make test-slurm`.

CI leaves out those marked `long`. What SLURM 22.05 and 24.11 cannot be made to answer, such as 23.11's
`InvalidAccount`, is tested in ../test_cluster.py, with stand-ins that follow SLURM's manuals and source.
"""

import functools
import os
import re
import shlex
import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest
import slurm_site
import yaml
from projects import Project, wait_for
from slurm_site import BRISK, SITE, ask, plain_job, verdict_once_pending

from wcst.engine.cluster.queue import Queue, time_limit
from wcst.engine.provenance.records import read_record

pytestmark = pytest.mark.slurm
# A model whose training the tests steer, through files that are no part of its result.
STEERED = """
import os, signal, time
import ctypes
from pathlib import Path
import torch

def there(name):
    # Unseen by wcst, which would not resume a run after something that it had read has changed.
    return ctypes.CDLL(None).access(name.encode(), 0) == 0

class Net(torch.nn.Sequential):
    steps = 0

    def forward(self, x):
        self.steps += self.training
        if self.training and there("dawdle"):
            Path("dawdling").touch()
            Path(f"dawdling{torch.initial_seed()}").touch()
            time.sleep(1)
        if self.steps == 20 and there(f"kill{torch.initial_seed()}"):
            Path(f"kill{torch.initial_seed()}").unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        if self.steps == 20 and Path("greedy").exists():
            self.ballast = b"x" * int(Path("greedy").read_text())
            time.sleep(8)
        return super().forward(x)

def net(classes):
    return Net(torch.nn.Flatten(), torch.nn.Dropout(0.1), torch.nn.Linear(192, classes))
"""
# The controller accepts the first job, and its answer is lost.
FORGETFUL_SBATCH = """#!/bin/sh
[ -e "$0.called" ] && exec {sbatch} "$@"
touch "$0.called"
{sbatch} "$@" > /dev/null
echo "sbatch: error: Batch job submission failed: Socket timed out on send/recv operation" >&2
exit 1
"""


@pytest.fixture(scope="module", autouse=True)
def site():
    with pytest.MonkeyPatch.context() as monkeypatch, slurm_site.site(monkeypatch) as found:
        yield found


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    project = Project.of_own_model(tmp_path_factory.mktemp("prepared"))
    (project.folder / "nets.py").write_text(STEERED)
    diverging = {"model": "nets:net", "optimizer": "sgd", "learning_rate": 1e38}
    project.configure(
        {"architectures": {"diverging": diverging}, "preference": {"epochs": 100}, "cluster": SITE}
    )
    project.snakemake("--until", "split")
    return project


@pytest.fixture
def project(prepared, site, tmp_path):
    (site.folder / "submitted").write_text("")
    return prepared.copy(tmp_path / "copy")


def train(project, *arguments, status=0):
    return project.snakemake(*BRISK, *arguments, "--until", "train", profile="slurm", status=status)


@contextmanager
def training(project, status=0):
    """Snakemake with no retries, which trains slowly until the block ends."""
    (project.folder / "dawdle").touch()
    command = project.command(*BRISK, "--retries", "0", "--until", "train", profile="slurm")
    with (project.folder / "said").open("w") as said:
        snakemake = subprocess.Popen(command, cwd=project.folder, stderr=said)
    try:
        yield snakemake
        (project.folder / "dawdle").unlink(missing_ok=True)
        assert snakemake.wait(600) == status, (project.folder / "said").read_text()[-3000:]
    finally:
        snakemake.kill()


def at_work(project, site):
    """The job's id and node, once it has taken a few more steps."""
    for _ in range(3):
        (project.folder / "dawdling").unlink(missing_ok=True)
        wait_for((project.folder / "dawdling").exists)
    return site.running()[0]


def weights(project, seed=0):
    return project.results / f"runs/dots/all/net/seed{seed}/weights.safetensors"


def log(project, seed=0):
    return (project.results / f"logs/train/dots/all/net/seed{seed}.log").read_text()


def test_a_new_study_runs_to_its_report_and_a_job_whose_sbatch_timed_out_runs_once(
    site, tmp_path, monkeypatch
):
    project = Project.of_own_model(tmp_path / "project")
    project.configure({"cluster": SITE})
    (tmp_path / "sbatch").write_text(FORGETFUL_SBATCH.format(sbatch=shutil.which("sbatch")))
    (tmp_path / "sbatch").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    (site.folder / "submitted").write_text("")

    said = project.snakemake(*BRISK, "--retries", "0", profile="slurm")
    assert said.splitlines()[-1] == "The report is results/own/report.html" and "Socket timed out" in said
    rules = [job["comment"].rpartition("_")[0] for job in site.submitted()]
    assert len(set(rules)) == len(rules) >= 3 and project.trainings == 1
    assert not [rule for rule in rules if rule.startswith(("rule_collect", "rule_summarize", "rule_draw"))]
    assert site.ended()[read_record(weights(project))["slurm_job_id"]]["Partition"] == "gpu"
    project.wcst("verify", "results/own")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as a user without privileges")
def test_a_user_sees_their_job_in_a_hidden_partition_and_is_sent_nobody_elses(site, monkeypatch):
    """For root, whose id is 0, squeue asks for every job whatever it is told."""
    monkeypatch.setattr(subprocess, "run", functools.partial(subprocess.run, user="nobody", cwd="/"))
    job = plain_job("--partition=hidden", "--hold")
    try:
        assert job not in ask("squeue", "--noheader", "--name=mine", "--format=%i").split()
        calls = site.calls_for_all_jobs()
        assert Queue("mine").states([job])[job].name == "PENDING"
        assert site.calls_for_all_jobs() == calls > 0
        assert time_limit("hidden") == 45
    finally:
        Queue("mine").cancel_all()
    assert Queue("mine").states([job])[job].name == "CANCELLED"


def test_a_job_waits_for_drained_nodes_but_not_for_what_its_partition_never_gives(site):
    with site.changed("NodeName=one,two", "State=DRAIN Reason=test", "State=RESUME"):
        healthy = plain_job("--time=5")
        assert verdict_once_pending(healthy, "ReqNodeNotAvail|DRAINED") == "WAIT"
        for hopeless, reason in (
            (f"--time={time_limit('cpu') + 1}", "PartitionTimeLimit"),
            ("--cpus-per-task=9", "PartitionConfig"),
        ):
            try:
                job = plain_job(hopeless)
            except subprocess.CalledProcessError as refusal:
                assert slurm_site.version() > (22, 5) and "CPU count per node" in refusal.stderr
            else:
                assert verdict_once_pending(job, reason) == "FAILED"
                ask("scancel", job)
    wait_for(lambda: site.ended().get(healthy, {}).get("JobState") == "COMPLETED", 60)


@pytest.mark.long
def test_a_preemption_with_a_grace_time_saves_the_state_and_uses_no_retry(project, site):
    with site.changed("PartitionName=gpu", "GraceTime=120", "GraceTime=0"), training(project):
        job, node = at_work(project, site)
        site.preempt(node)
        wait_for(lambda: job in site.ended(), 60)
    assert site.ended()[job]["JobState"] == ("FAILED" if slurm_site.version() <= (23, 11) else "PREEMPTED")
    assert f"SLURM job {job} was preempted" in (project.folder / "said").read_text()
    assert "resuming from the saved state" in log(project) and weights(project).exists()


@pytest.mark.long
def test_the_smoke_study_runs_and_just_the_jobs_with_a_model_ask_for_one_gpu(site, tmp_path):
    project = Project.new(tmp_path, {"cluster": SITE})
    (site.folder / "submitted").write_text("")
    assert project.snakemake(*BRISK, profile="slurm").splitlines()[-1].endswith("report.html")
    ended, groups = site.ended(), set()
    local_rules = ("collect", "summarize", "draw", "number_pairings", "judge", "write_report")
    for path in project.results.rglob("*.prov.json"):
        record = read_record(path.with_name(path.name.removesuffix(".prov.json")))
        if record["rule"].startswith(local_rules):
            assert record["slurm_job_id"] is None
        else:
            job = ended[record["slurm_job_id"]]
            partition = "gpu" if "architecture" in record["settings"] else "cpu"
            assert (job["JobState"], job["Partition"]) == ("COMPLETED", partition)
            groups |= {job["JobId"]} if record["rule"] == "train" else set()
    assert len(groups) == 1
    asked = {(job["partition"], job["gres"], job["constraint"]) for job in site.submitted()}
    assert asked == {("gpu", "gpu:a100-80gb:1", "fast"), ("cpu", "", "")}
    project.wcst("verify", "results/smoke")
    assert project.planned(profile="slurm") == set()


def test_a_run_goes_on_through_a_time_out_a_preemption_and_a_lost_node_with_no_retry(project, site):
    project.configure({"cluster": {"max_minutes": 6}, "compute": {"checkpoint_seconds": 0}})
    with training(project):
        first, _ = at_work(project, site)
        ask("scontrol", "update", f"JobId={first}", "EndTime=now+1")
        wait_for(lambda: first in site.ended())
        second, node = at_work(project, site)
        site.preempt(node)
        wait_for(lambda: second in site.ended())
        site.lose(at_work(project, site)[1])
    assert [site.ended()[job]["JobState"] for job in (first, second)] == ["TIMEOUT", "PREEMPTED"]
    assert [job["minutes"] for job in site.submitted() if job["partition"] == "gpu"][:3] == ["4", "6", "6"]
    assert "resuming from the saved state" in log(project)
    assert project.wcst("reproduce", weights(project)).startswith("identical")


@pytest.mark.long
def test_jobs_that_leave_the_queue_unseen_are_judged_by_what_they_left(project, site):
    """Two groups end while Snakemake is not looking: one finished, and one cancelled."""
    project.configure({"seeds": [0, 1], "cluster": {"max_minutes": 5}})
    with training(project) as snakemake:
        wait_for(lambda: len(site.running()) == 2)
        cancelled, _ = at_work(project, site)
        snakemake.send_signal(signal.SIGSTOP)
        ask("scancel", cancelled)
        wait_for(lambda: cancelled in site.ended())
        (project.folder / "dawdle").unlink()
        wait_for(lambda: not ask("squeue", "--noheader", "--states=all"))
        snakemake.send_signal(signal.SIGCONT)
    assert [job["partition"] for job in site.submitted()].count("gpu") == 3
    assert weights(project, 0).exists() and weights(project, 1).exists()


@pytest.mark.long
def test_a_run_killed_in_training_resumes_and_its_group_does_nothing_twice(project, site):
    project.configure({"seeds": [0, 1], "compute": {"checkpoint_seconds": 0}})
    (project.folder / "kill1").touch()
    train(project)
    assert "resuming from the saved state" in log(project, 1)
    first, second = (read_record(weights(project, seed))["slurm_job_id"] for seed in (0, 1))
    assert [site.ended()[job]["JobState"] for job in (first, second)] == ["FAILED", "COMPLETED"]


def test_a_job_that_is_killed_for_memory_gets_twice_as_much_and_a_precommand_runs_in_the_batch_shell(
    project, site
):
    project.edit(
        "src/wcst/engine/estimate/resources.py", new="_PROCESS_WITH_MODEL, _CUDA_ON_THE_HOST = 2000, 0"
    )
    (project.folder / "greedy").write_text(str(1600 * 2**20))
    (project.folder / "set up.sh").write_text('echo "$SLURM_JOB_ID ${SLURM_STEP_ID-batch}" >> set_up')
    train(project, "--precommand", "source 'set up.sh'")
    first, second = (int(job["megabytes"]) for job in site.submitted())
    record = read_record(weights(project))
    assert second == 2 * first and 1600 < record["peak_memory_mb"] < second
    assert (project.folder / "set_up").read_text().splitlines()[1] == f"{record['slurm_job_id']} batch"


@pytest.mark.parametrize(("gigabytes", "at_once"), [(6, 2), pytest.param(4, 1, marks=pytest.mark.long)])
def test_a_groups_jobs_share_one_gpu_as_far_as_its_memory_goes(project, site, gigabytes, at_once):
    """Each is taken to need 2.5 GB."""
    project.configure({"seeds": [0, 1, 2], "cluster": {"gpu_memory_gb": gigabytes}})
    with training(project):
        wait_for(lambda: len(list(project.folder.glob("dawdling?"))) >= at_once)
        at_work(project, site)
        assert len(list(project.results.glob("logs/train/**/*.log"))) == at_once
    new_splits, runs = ((job["gres"], job["minutes"]) for job in site.submitted())
    assert new_splits == ("", "15"), "two splits ask for the time of one"
    assert runs == ("gpu:a100-80gb:1", "12")


@pytest.mark.long
def test_the_doctor_tries_a_compute_node_in_one_job(project, site):
    profile = yaml.safe_load((project.folder / "profiles/slurm/config.yaml").read_text())
    brisk = {flag.lstrip("-"): value for flag, value in zip(BRISK[::2], BRISK[1::2], strict=True)}
    (project.folder / "profiles/slurm/config.yaml").write_text(yaml.safe_dump(profile | brisk))
    doctor = "doctor", "smoke", "my.yaml", "--profile", "slurm"
    project.configure({"cluster": {"jobs_per_gpu": 2}})
    assert re.search(r"note +set +cluster: \{images_per_second: \d+\}", project.wcst(*doctor))
    assert [(job["partition"], job["gres"]) for job in site.submitted()] == [("gpu", "gpu:a100-80gb:1")]
    project.configure({"compute": {"device": "auto"}})
    assert "FAILS device   the GPU cannot be used, so jobs would fail" in project.wcst(*doctor, status=1)
    project.configure({"cluster": {"gpus": 0}})
    assert "takes only jobs with a GPU" in " ".join(project.wcst(*doctor, status=1).split())


@pytest.mark.long
def test_after_scancel_the_same_command_finishes_the_run_also_from_inside_an_allocation(project, site):
    project.configure({"cluster": {"images_per_second": 1}})
    with training(project, status=1):
        job, _ = at_work(project, site)
        ask("scancel", job)
        wait_for(lambda: job in site.ended())
    assert not weights(project).exists()
    assert site.submitted()[0]["minutes"] == "30", "the partition's limit, found unasked"
    project.configure({"cluster": {"gres": "gpu:a100-80gb:1"}})
    command = shlex.join(project.command(*BRISK, "--until", "train", profile="slurm"))
    sbatch = ["sbatch", "--wait", "--partition=cpu", "--time=20", "--mem=2G", f"--wrap={command}"]
    subprocess.run(sbatch, cwd=project.folder, check=True, timeout=600)
    assert "resuming from the saved state" in log(project) and weights(project).exists()


def test_a_member_that_always_fails_costs_its_group_nothing_and_a_later_edit_does_not_mix_in(project):
    project.configure({"run": {"architectures": ["diverging", "net"]}})
    with training(project, status=1):
        wait_for(lambda: list(project.results.glob(".work/run-*/frozen.json")))
        project.configure({"preference": {"epochs": 7}})
    said = (project.folder / "said").read_text().splitlines()
    assert "NaN" in said[-3] and "log: results/own/logs/train/dots/all/diverging/seed0.log" in said[-2]
    project.configure({"preference": {"epochs": 100}})
    project.wcst("verify", weights(project))
    assert {name for name in project.planned() if name.startswith("train/")} == {"train/dots/all/diverging/0"}


@pytest.mark.parametrize(
    ("study", "words"),
    [
        ({"compute": {"device": "auto"}}, "cannot use its GPU"),
        ({"cluster": {"gpus": 0}}, "takes only jobs with a GPU"),
    ],
)
def test_a_job_that_cannot_run_as_asked_says_why(project, study, words):
    project.configure(study)
    assert words in train(project, "--retries", "0", status=1).splitlines()[-3]
    assert not weights(project).exists()


@pytest.mark.long
def test_an_audit_runs_as_one_job_of_the_cluster_and_wcst_run_stays_quiet(project, site):
    (project.folder / "fixed.py").write_text(
        "from torch import nn\ndef net(): return nn.Sequential(nn.Flatten(), nn.AdaptiveAvgPool1d(2))\n"
    )
    audit = {"model": {"name": "fixed:net"}, "table": "table.csv", "images": "photos", "edits": ["colour"]}
    study = {"name": "audit", "audit": audit | {"columns": {"label": "hard"}, "tried": []}, "cluster": SITE}
    (project.folder / "audit.yaml").write_text(yaml.safe_dump(study | {"compute": {"device": "cpu"}}))
    said = project.wcst("run", "audit.yaml", "--profile", "slurm", *BRISK).splitlines()
    assert said[-1] == "The report is results/audit/report.html" and len(said) < 20
    record = read_record(project.folder / "results/audit/tables/audit.json")
    assert site.ended()[record["slurm_job_id"]]["JobState"] == "COMPLETED"
