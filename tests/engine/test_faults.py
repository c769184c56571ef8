"""Failures on one machine. Those of a cluster are in cluster/."""

import hashlib
import io
import os
import resource
import shutil
import signal
import subprocess
import sys
import tarfile

import pytest
from loopback import serving
from projects import MINI, OWN_WEIGHTS, Project, run, wait_for

ONE_RUN = {"seeds": [0], "run": {"architectures": ["ffnet"]}}
WEIGHTS = "results/mini/runs/utkface/all/ffnet/seed0/weights.safetensors"


@pytest.mark.long
def test_after_kill_9_in_training_the_same_command_resumes_to_the_same_bytes(mini):
    mini.configure(ONE_RUN | {"preference": {"epochs": 400}, "compute": {"checkpoint_seconds": 0.2}})
    process = subprocess.Popen(
        mini.command(), cwd=mini.folder, stderr=subprocess.DEVNULL, start_new_session=True
    )
    wait_for(lambda: list(mini.results.glob(".work/state/[!.]*.state")))
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    assert "train: utkface/all/ffnet/seed0" in mini.wcst("status", "smoke", "my.yaml")
    mini.snakemake("--unlock")
    assert "resuming from the saved state" in mini.snakemake()
    assert not list(mini.results.glob(".work/state/*"))
    assert mini.wcst("reproduce", WEIGHTS).startswith("identical")


def test_sigterm_saves_the_state_at_once(mini):
    mini.configure(ONE_RUN | {"preference": {"epochs": 100_000}})
    mini.edit("src/wcst/progress.py", "15.0", "0.0")
    log = mini.results / "logs/train/utkface/all/ffnet/seed0.log"
    process = subprocess.Popen(
        mini.command(), cwd=mini.folder, stderr=subprocess.DEVNULL, start_new_session=True
    )
    wait_for(lambda: log.exists() and "epochs" in log.read_text())
    os.killpg(process.pid, signal.SIGTERM)
    process.wait()
    assert "stopped by a signal" in log.read_text() and list(mini.results.glob(".work/state/*.state"))


def test_a_full_disk_leaves_no_half_result_and_the_old_one_stays(own):
    """A limit on the size of files stands in for the disk."""
    before = (own.folder / OWN_WEIGHTS).read_bytes()
    own.edit("nets.py", "4", "400")
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000,) * 2)}
    assert "Make room" in run(own.command(OWN_WEIGHTS), own.folder, 1, **limit).splitlines()[-3]
    assert (own.folder / OWN_WEIGHTS).read_bytes() == before
    own.wcst("verify", "results/own")


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("import os; os.kill(os.getpid(), 9)", "killed by SIGKILL (Killed). That is how the system ends"),
        ("import torch; torch.empty(1 << 50)", "ran out of memory"),
    ],
)
def test_a_job_that_is_killed_or_out_of_memory_ends_with_that_cause(own, fault, words):
    own.edit("nets.py", new=fault)
    assert words in own.snakemake(OWN_WEIGHTS, status=1).splitlines()[-3]


@pytest.mark.parametrize("folder", [".", "results/own/runs/dots/all/net/seed0"])
def test_a_read_only_folder_is_named(own, folder):
    # Root may write anywhere, but not from a namespace of its own that maps no user.
    as_nobody = ["unshare", "--user"] * (os.geteuid() == 0)
    if subprocess.run([*as_nobody, "true"]).returncode:
        pytest.skip("root cannot give up its rights here")
    own.configure({"preference": {"epochs": 2}})
    shutil.rmtree(own.folder / ".snakemake")
    (own.folder / folder).chmod(0o555)
    command = [*as_nobody, sys.executable, "-m", "wcst", "run", "smoke", "my.yaml"]
    said = run(command, own.folder, status=2 if folder == "." else 1)
    (own.folder / folder).chmod(0o755)
    assert "Permission denied" in said.splitlines()[-1] and (own.folder / OWN_WEIGHTS).exists()


def test_a_diverging_run_stops_no_other_and_no_table_is_made_without_it(mini):
    mini.configure({"seeds": [2], "architectures": {"ffnet": {"optimizer": "sgd", "learning_rate": 1e30}}})
    (mini.results / "tables/preference.csv").unlink()
    last_words = mini.snakemake(status=1).splitlines()[-3:]
    assert (
        "NaN" in last_words[0] and "log: results/mini/logs/train/utkface/all/ffnet/seed2.log" in last_words[1]
    )
    assert (mini.results / "runs/utkface/all/vit/seed2/accuracy.csv").exists()
    assert not (mini.results / "tables/preference.csv").exists()


def test_a_thin_cell_stops_the_study_before_any_training(tmp_path):
    """Only the set of three cues is too thin, so the other's runs could begin."""
    project = Project.new(tmp_path, MINI | {"split": {"min_per_cell": 18}})
    project.configure({"datasets": {"utkface": {"cue_sets": {"without_dominant": ["gender", "age"]}}}})
    assert "has too few images" in project.snakemake("--keep-going", status=1).splitlines()[-3]
    assert (project.results / "splits/utkface/without_dominant.csv").exists()
    assert not (project.results / "runs").exists()


@pytest.mark.parametrize("faults", [[], ["wrong"] * 3])
def test_studies_share_one_download_and_a_failed_one_names_the_ways_out(tmp_path, monkeypatch, faults):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    project, archive = Project.new(tmp_path, MINI), io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        tar.add(project.folder / "photos", "UTKFace")
    with serving(archive.getvalue(), faults) as (url, requests):
        download = {"url": url, "sha256": hashlib.sha256(archive.getvalue()).hexdigest()}
        project.configure({"datasets": {"utkface": {"source": "download", "download": download}}})
        output = project.snakemake("--until", "prepare_utkface", status=bool(faults))
        assert "non-commercial" in output
        if faults:
            assert all(words in output.splitlines()[-3] for words in ("checksum", "`rendered`", "local copy"))
            assert not list(tmp_path.glob("results/_downloads/*"))
        else:
            project.configure({"name": "second"})
            project.snakemake("--until", "prepare_utkface")
            assert len(requests) == 1 and (tmp_path / "results/second/data/utkface/images.h5").exists()
