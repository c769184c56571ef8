"""Failures on one machine. Those of a cluster are in tests/cluster."""

import hashlib
import io
import os
import resource
import signal
import subprocess
import sys
import tarfile

import pytest
from loopback import serving
from projects import MINI, Project, run, wait_for

ONE_RUN = {"seeds": [0], "run": {"architectures": ["ffnet"]}}
WEIGHTS = "results/mini/runs/utkface/all/ffnet/seed0/weights.safetensors"


def job():
    return [
        sys.executable,
        "workflow/run_job.py",
        "results/mini",
        "train",
        "utkface/all/ffnet/seed0",
        "1",
        "job.log",
    ]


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


def test_a_full_disk_leaves_no_half_result(mini):
    """A limit on the size of files stands in for the disk."""
    (mini.folder / WEIGHTS).unlink()
    output = run(
        job(), mini.folder, 1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000,) * 2)
    )
    assert "Make room" in output
    assert not list((mini.folder / WEIGHTS).parent.glob("*weights*"))
    mini.snakemake()
    mini.wcst("verify", "results/mini")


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
    project = Project.new(tmp_path, MINI | {"split": {"min_per_cell": 25}})
    assert "has too few pictures" in project.snakemake(status=1).splitlines()[-3]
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
