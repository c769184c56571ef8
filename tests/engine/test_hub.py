"""A model from the Hugging Face hub, which here is a cache of the test's own with the network off."""

import json
import shutil

import numpy as np
import pytest
import torch
import yaml
from made_up import encoded
from projects import wcst

from wcst.engine.provenance.records import read_record

transformers = pytest.importorskip("transformers")
FIRST, SECOND = "a" * 40, "b" * 40


def publish(cache, commit, says):
    """A classifier that gives one answer to every picture, as the newest commit of lab/pets."""
    config = transformers.ResNetConfig(
        embedding_size=4, hidden_sizes=[4], depths=[1], layer_type="basic", id2label={0: "cat", 1: "dog"}
    )
    model = transformers.ResNetForImageClassification(config)
    model.classifier[1].load_state_dict({"weight": torch.zeros(2, 4), "bias": torch.eye(2)[says]})
    snapshot = cache / "models--lab--pets/snapshots" / commit
    model.save_pretrained(snapshot)
    transformers.ConvNextImageProcessor(size={"shortest_edge": 8}).save_pretrained(snapshot)
    (snapshot.parents[1] / "refs").mkdir(exist_ok=True)
    (snapshot.parents[1] / "refs/main").write_text(commit)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    random = np.random.default_rng(0)
    for pet, count in (("cat", 30), ("dog", 10)):
        (folder := tmp_path / "photos/test" / pet).mkdir(parents=True)
        for number in range(count):
            (folder / f"{number}.png").write_bytes(
                encoded(random.integers(256, size=(8, 8, 3), dtype="uint8"))
            )
    return tmp_path / "hub"


@pytest.mark.long
def test_a_study_keeps_its_commit_until_it_is_told_another_and_a_new_one_takes_the_newest(cache, tmp_path):
    def fetched(model, *more):
        study = {"name": "pets", "audit": {"model": {"name": model}, "images": "photos"}}
        (tmp_path / "pets.yaml").write_text(yaml.safe_dump(study))
        wcst(tmp_path, "run", "pets.yaml", result := "results/pets/audit/model.safetensors", *more)
        record = read_record(tmp_path / result)
        return record["hub"]["commit"], record["sha256"]

    publish(cache, FIRST, says=0)
    first = fetched("lab/pets")
    publish(cache, SECOND, says=1)
    assert first[0] == FIRST and fetched("lab/pets", "--force") == first
    shutil.rmtree(tmp_path / "results/pets")
    second = fetched("lab/pets")
    assert second[0] == SECOND and second[1] != first[1]
    assert fetched(f"lab/pets@{FIRST}") == first


@pytest.mark.long
def test_an_audit_is_of_the_commit_that_its_name_means_now(cache, tmp_path):
    for commit, says, accuracy in ((FIRST, 0, 0.75), (SECOND, 1, 0.25)):
        publish(cache, commit, says)
        wcst(tmp_path, "audit", "photos", "--model", "lab/pets", "--edits", "none")
        assert json.loads((tmp_path / "results/audit/tables/audit.json").read_text())["accuracy"] == accuracy
        assert f"lab/pets@{commit}" in wcst(tmp_path, "why", "results/audit/tables/audit.json")
