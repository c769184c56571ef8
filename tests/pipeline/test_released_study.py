"""A whole study as commit 194a81d left it: formats/1/study.tar.gz, which is never written again."""

import tarfile

import pytest
from projects import REPOSITORY, Project, planned

from wcst.files import sha256
from wcst.provenance.records import read_record

WEIGHTS = "runs/dots/all/ffnet/seed0/weights.safetensors"


@pytest.fixture
def released(tmp_path):
    with tarfile.open(REPOSITORY / "tests/formats/1/study.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    return Project(tmp_path, "released")


def test_it_verifies_traces_and_exports(released):
    assert "do not" not in released.wcst("verify", "results/released")
    assert "train ×2: dots/all/ffnet/seed{0,1}" in released.wcst(
        "why", "results/released/figures/preference.png"
    )
    released.wcst("export", "study.yaml", "export")
    assert "not included: 2 files (weights)" in released.wcst("verify", "export")
    assert "194a81d" in released.wcst("reproduce", released.results / WEIGHTS, status=2)


def test_keep_adopts_its_models(released):
    before = released.files("runs")
    assert "code changed" in released.wcst("keep", "study.yaml", "--reason", "an upgrade")
    assert not [job for job in planned(released.wcst("run", "study.yaml", "-n")) if "/all" in job]
    released.wcst("run", "study.yaml")
    assert released.files("runs") == before and read_record(released.results / WEIGHTS)["format"] == 1
    released.wcst("verify", "results/released")


def test_a_run_over_it_loses_nothing(released):
    hashes = {sha256(released.results / path) for path in released.files("data", "splits", "runs")}
    (released.folder / "more.yaml").write_text("preference: {epochs: 1}\nsplit: {seed: 1}")
    released.wcst("run", "study.yaml", "more.yaml", "--until", "train")
    assert read_record(released.results / WEIGHTS)["format"] == 2
    assert hashes <= set(map(sha256, released.folder.glob("results/_store/objects/*/*")))
