"""Files as each released version wrote them. They are never written again."""

import json
import tarfile
from pathlib import Path

import pytest
from made_up import planted

import wcst
from wcst.data.splits.split import read_split
from wcst.engine.provenance.records import read_record
from wcst.engine.provenance.verify import verify
from wcst.networks.training.weights import read_weights

FIRST = Path(__file__).with_name("1")


@pytest.fixture
def export(tmp_path):
    with tarfile.open(FIRST / "export.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "export"


def test_a_data_set_split_and_weights_of_format_1_open_whole():
    dataset, (images, cues) = wcst.Dataset.open(FIRST), planted(48)
    assert (dataset.images.read(dataset.table["row"].to_numpy()) == images).all()
    assert dataset.table["hard"].tolist() == cues["hard"].tolist()
    state, notes = read_weights(FIRST / "weights.safetensors")
    model = wcst.build_model("ffnet", 2, image_size=8, hidden=[4])
    model.load_state_dict(state)
    accuracies = wcst.unbiased_accuracy(model, read_split(FIRST / "split.csv", dataset.images).test)
    assert (accuracies, notes) == (
        {"diagonal": 1, "easy": 1, "hard": 0.5},
        {"cue": "easy", "converged": True},
    )


def test_an_export_of_format_1_verifies_and_opens(export):
    assert json.loads((export / "wcst-export.json").read_text())["format"] == 1
    found = verify(export)
    assert found.problems == [] and found.matching > 10
    assert set(wcst.load_study(export).table("preference")["measure"]) == {"diagonal", "easy", "hard"}
    (export / "tables/preference.csv").write_text("edited")
    assert verify(export).problems


@pytest.mark.parametrize("version", ["2", "3"])
def test_a_later_export_verifies_opens_and_is_drawn_again(version, tmp_path):
    with tarfile.open(FIRST.with_name(version) / "export.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    found = verify(tmp_path / "export")
    assert found.problems == [] and found.matching > 10
    assert wcst.plot(wcst.load_study(tmp_path / "export"), "preference").axes


def test_a_newer_format_is_refused_and_never_taken_for_a_missing_record(export):
    record = export / "tables/preference.csv.prov.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format": 99}))
    with pytest.raises(wcst.InputError, match="Upgrade wcst"):
        read_record(export / "tables/preference.csv")
