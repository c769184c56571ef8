"""profiles/slurm against real daemons: `make test-slurm`."""

import subprocess

import pytest
from one_node import ask, cluster, jobs
from projects import MINI, Project, wait_for

from wcst.provenance.records import read_record

pytestmark = pytest.mark.slurm
BRISK = ("--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1")
# A model whose training the tests steer, through files that are no part of its result.
STEERED = """
import os, signal, time
from pathlib import Path
import torch

class Net(torch.nn.Sequential):
    steps = 0

    def forward(self, x):
        self.steps += self.training
        if self.training and Path("dawdle").exists():
            Path("dawdling").touch()
            time.sleep(1)
        if self.steps == 20 and Path(f"kill{torch.initial_seed()}").exists():
            Path(f"kill{torch.initial_seed()}").unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().forward(x)

def net(classes):
    return Net(torch.nn.Flatten(), torch.nn.Dropout(0.1), torch.nn.Linear(768, classes))
"""


@pytest.fixture(scope="module", autouse=True)
def daemons():
    with pytest.MonkeyPatch.context() as monkeypatch, cluster(monkeypatch):
        yield


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    project = Project.new(tmp_path_factory.mktemp("prepared"), MINI)
    (project.folder / "steered.py").write_text(STEERED)
    net = {"model": "steered:net"}
    diverging = net | {"optimizer": "sgd", "learning_rate": 1e38}
    project.configure({"architectures": {"net": net, "diverging": diverging}, "preference": {"epochs": 100}})
    project.configure({"seeds": [0], "run": {"architectures": ["net"]}})
    project.snakemake("--until", "split")
    return project


@pytest.fixture
def project(prepared, tmp_path):
    return prepared.copy(tmp_path / "copy")


def train(project, *arguments, status=0):
    return project.snakemake(*BRISK, *arguments, "--until", "train", profile="slurm", status=status)


def weights(project, seed):
    return project.results / f"runs/utkface/all/net/seed{seed}/weights.safetensors"


def log(project, seed):
    return (project.results / f"logs/train/utkface/all/net/seed{seed}.log").read_text()


def test_the_smoke_study_runs_and_just_the_jobs_with_a_model_ask_for_one_gpu(tmp_path):
    project = Project.new(tmp_path)
    assert project.snakemake(*BRISK, profile="slurm").splitlines()[-1].endswith("report.html")
    known, groups = jobs(), set()
    for path in project.results.rglob("*.prov.json"):
        record = read_record(path.with_name(path.name.removesuffix(".prov.json")))
        if record["rule"].startswith(("collect", "summarize", "draw", "judge", "write_report")):
            assert record["slurm_job_id"] is None
        else:
            job = known[record["slurm_job_id"]]
            assert (job["JobState"], job.get("TresPerJob")) == (
                "COMPLETED",
                "gres:gpu:1" if "architecture" in record["settings"] else None,
            )
            groups |= {job["JobId"]} if record["rule"] == "train" else set()
    assert len(groups) == 1
    project.wcst("verify", "results/smoke")
    assert project.planned(profile="slurm") == set()


def test_a_job_that_runs_out_of_time_resumes_with_more(project):
    project.configure({"cluster": {"partition": "other", "gpu_type": "fake"}})
    (project.folder / "dawdle").touch()
    command = project.command(*BRISK, "--until", "train", profile="slurm")
    with subprocess.Popen(command, cwd=project.folder, stderr=subprocess.DEVNULL) as snakemake:
        wait_for((project.folder / "dawdling").exists)
        first = jobs()[ask("squeue", "--noheader", "--format=%i").strip()]
        ask("scontrol", "update", f"JobId={first['JobId']}", "EndTime=now+1")
        wait_for(lambda: jobs()[first["JobId"]]["JobState"] == "TIMEOUT")
        (project.folder / "dawdle").unlink()
    assert snakemake.returncode == 0 and "resuming from the saved state" in log(project, 0)
    second = jobs()[read_record(weights(project, 0))["slurm_job_id"]]
    assert second["TimeLimit"] > first["TimeLimit"]
    assert (second["Partition"], second["TresPerJob"]) == ("other", "gres:gpu:fake:1")
    assert project.wcst("reproduce", weights(project, 0)).startswith("identical")


def test_a_run_killed_in_training_resumes_and_its_group_does_nothing_twice(project):
    project.configure({"seeds": [0, 1], "compute": {"checkpoint_seconds": 0}})
    (project.folder / "kill1").touch()
    train(project)
    assert "resuming from the saved state" in log(project, 1)
    first, second = (read_record(weights(project, seed))["slurm_job_id"] for seed in (0, 1))
    assert (jobs()[first]["JobState"], jobs()[second]["JobState"]) == ("FAILED", "COMPLETED")
    assert project.wcst("reproduce", weights(project, 1)).startswith("identical")


def test_after_scancel_the_same_command_finishes_the_run(project):
    (project.folder / "dawdle").touch()
    command = project.command(*BRISK, "--retries", "0", "--until", "train", profile="slurm")
    with subprocess.Popen(command, cwd=project.folder, stderr=subprocess.DEVNULL) as snakemake:
        wait_for((project.folder / "dawdling").exists)
        ask("scancel", ask("squeue", "--noheader", "--format=%i").strip())
    assert snakemake.returncode == 1 and not weights(project, 0).exists()
    (project.folder / "dawdle").unlink()
    train(project)
    assert "resuming from the saved state" in log(project, 0)


def test_a_member_that_always_fails_costs_its_group_nothing(project):
    project.configure({"run": {"architectures": ["diverging", "net"]}})
    output = train(project, "--retries", "0", status=1)
    assert "log: results/mini/logs/train/utkface/all/diverging/seed0.log" in output.splitlines()[-2]
    project.wcst("verify", weights(project, 0))
    assert {name for name in project.planned() if name.startswith("train/")} == {
        "train/utkface/all/diverging/0"
    }


def test_a_gpu_that_cannot_be_used_fails_the_job_and_says_why(project):
    project.configure({"compute": {"device": "auto"}})
    assert "cannot use its GPU" in train(project, "--retries", "0", status=1).splitlines()[-3]
    assert not weights(project, 0).exists()


def test_a_study_edited_during_the_run_does_not_mix_into_it(project):
    command = project.command(*BRISK, "--until", "train", profile="slurm")
    with subprocess.Popen(command, cwd=project.folder, stderr=subprocess.DEVNULL) as snakemake:
        wait_for(lambda: list(project.results.glob(".work/run-*/frozen.json")))
        project.configure({"preference": {"epochs": 7}})
    assert snakemake.returncode == 0
    assert read_record(weights(project, 0))["settings"]["preference"]["epochs"] == 100
