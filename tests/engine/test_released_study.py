"""Whole studies as the releases left them: formats/*/study.tar.gz, which are never written again.

COMMITS has the commit that wrote each version. From version 2 on they have a store.
"""

import re
import shutil
import tarfile

import pytest
from projects import REPOSITORY, Project, planned

import wcst
from wcst.csvfile import read_csv
from wcst.engine.provenance.records import FORMAT, read_record
from wcst.engine.provenance.verify import verify
from wcst.files import sha256

WEIGHTS = "runs/dots/all/ffnet/seed0/weights.safetensors"
# It trains nothing, and now also reads whether its run has learned.
MEASURED_AGAIN = {"decode_cues/dots/all/ffnet/0"}
COMMITS = {1: "194a81d", 2: "0c4f873", 3: "e45a23d"}


def unpacked(version, folder):
    with tarfile.open(REPOSITORY / f"tests/formats/{version}/study.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return Project(folder, "released")


@pytest.mark.parametrize("version", COMMITS)
def test_it_opens_verifies_traces_and_exports(version, tmp_path):
    released = unpacked(version, tmp_path)
    assert wcst.load_study(released.results).model("dots", "all", "ffnet", 1)
    assert "do not" not in released.wcst("verify", "results/released")
    assert "train ×2: dots/all/ffnet/seed{0,1}" in released.wcst(
        "why", "results/released/figures/preference.png"
    )
    released.wcst("export", "study.yaml", "export")
    assert "not included: 2 files (weights)" in released.wcst("verify", "export")
    assert (tmp_path / "export/report.html").exists()
    assert COMMITS[version] in released.wcst("reproduce", released.results / WEIGHTS, status=2)


def test_keep_adopts_the_last_releases_models_and_a_run_undoes_its_links(tmp_path):
    released = unpacked(2, tmp_path)
    before = released.files("runs")
    assert (released.results / WEIGHTS).stat().st_nlink == 2
    (tmp_path / "as_it_was.yaml").write_text("split: {vary: []}")
    study = "study.yaml", "as_it_was.yaml"
    assert "code changed" in released.wcst("keep", *study, "--reason", "an upgrade")
    assert {job for job in planned(released.wcst("run", *study, "-n")) if "/all" in job} == MEASURED_AGAIN
    released.wcst("run", *study)
    assert released.files("runs") == before and read_record(released.results / WEIGHTS)["format"] == 2
    assert {path.stat().st_nlink for path in tmp_path.glob("results/**/*") if path.is_file()} == {1}
    released.wcst("verify", "results/released")


def test_its_seeds_have_their_one_split_and_keep_adopts_no_run_whose_seed_now_has_its_own(tmp_path):
    released = unpacked(2, tmp_path)
    study = wcst.load_study(released.results)
    assert study.split("dots", "all", seed=1).table.equals(study.split("dots", "all").table)
    released.wcst("keep", "study.yaml", "--reason", "an upgrade")
    jobs = planned(released.wcst("run", "study.yaml", "-n"))
    of_seed_1 = {"split_for_seed/dots/all/1", "train/dots/all/ffnet/1"}
    assert {job for job in jobs if "/all" in job} == of_seed_1 | MEASURED_AGAIN


def test_results_of_a_retired_setting_can_still_be_compared(tmp_path):
    released = unpacked(2, tmp_path)
    stored = shutil.copytree(released.results, tmp_path / "results/older") / ".work/study.json"
    stored.write_text(stored.read_text().replace('"last_epoch"', '"solved"'))
    assert "another solution.until" in released.wcst("compare", "released", "older")


def test_keep_adopts_nothing_of_the_first_release(tmp_path):
    assert "results of 0 jobs" in unpacked(1, tmp_path).wcst("keep", "study.yaml", "--dry-run")


@pytest.mark.parametrize("version", COMMITS)
def test_a_run_over_it_loses_nothing(version, tmp_path):
    released = unpacked(version, tmp_path)
    hashes = {sha256(released.results / path) for path in released.files("data", "splits", "runs")}
    (released.folder / "more.yaml").write_text("preference: {epochs: 1}\nsplit: {seed: 1}")
    released.wcst("run", "study.yaml", "more.yaml", "--until", "train")
    assert read_record(released.results / WEIGHTS)["format"] == FORMAT
    assert hashes <= set(map(sha256, released.folder.glob("results/_store/objects/*/*")))


def test_a_released_audit_opens_and_compares_with_the_same_audit_today(tmp_path):
    with tarfile.open(REPOSITORY / "tests/formats/3/audit.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    released = Project(tmp_path, "pets")
    before = shutil.copytree(released.results, tmp_path / "results/before")
    assert verify(before).problems == [] and wcst.plot(wcst.load_study(before), "edits").axes
    released.wcst("run", "pets.yaml")
    assert verify(released.results).problems == []
    assert re.search(
        r"^all +160 .* \+0\.0 .* 0 +0$", released.wcst("compare", "before", "pets"), re.MULTILINE
    )
    for name, columns in (
        ("cues", slice(None)),
        ("edits", ["edit", "counts"]),
        ("remedies", ["remedy", "helped"]),
    ):
        now, then = (
            read_csv(folder / f"tables/{name}.csv").loc[:, columns] for folder in (released.results, before)
        )
        assert now.equals(then)
