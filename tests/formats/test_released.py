"""Files as each released version wrote them. They are never written again."""

import json
import shutil
from pathlib import Path

import pytest
from made_up import planted

import wcst
from wcst.provenance.records import read_record
from wcst.provenance.verify import verify
from wcst.splits.split import read_split
from wcst.training.weights import read_weights

FIRST = Path(__file__).with_name("1")
EXPORT = Path(__file__).resolve().parents[2] / "docs/laptop"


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


def test_the_committed_export_matches_its_records():
    found = verify(EXPORT)
    assert found.problems == [] and found.matching > 50


def test_a_newer_format_is_refused_and_never_taken_for_a_missing_record(tmp_path):
    record = Path(shutil.copy(EXPORT / "tables/claims.csv.prov.json", tmp_path))
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format": 99}))
    with pytest.raises(wcst.InputError, match="Upgrade wcst"):
        read_record(tmp_path / "claims.csv")
