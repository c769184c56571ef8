"""The `laptop` study as 0c4f873 exported it, less its figures. Its records name modules that have moved."""

import tarfile
from pathlib import Path

import pytest

import wcst

FIGURES = [
    "balance",
    "balance_factors",
    "basin",
    "complexity",
    "counterexamples",
    "curvature",
    "decodability",
    "leak",
    "learning_curves",
    "pairing",
    "path",
    "preference",
    "preference_without_dominant",
    "schematic",
    "surface",
]


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name("2") / "laptop.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "laptop"


@pytest.mark.parametrize("name", FIGURES)
def test_each_of_its_figures_is_drawn_again_from_its_tables(export, name, monkeypatch):
    # Where the panels go has its own tests, and takes most of the time.
    monkeypatch.setattr("wcst.figures.sheet.Sheet._place_panels", lambda *_: None)
    assert wcst.plot(wcst.load_study(export), name).axes


def test_its_study_file_still_loads(export):
    pytest.importorskip("pydantic")
    from wcst.config.load import load_config, study_files
    from wcst.home import Home

    assert load_config(study_files([str(export / "study.yaml")], Home.installed()), {}).name == "laptop"
