"""A follow-up study: the user's own painter and augmentation, and a pretrained model from the hub.

The hub is a cache of the test's own, with the network off.
"""

import hashlib
import shutil
import sys

import numpy as np
import pytest
import torch
import yaml
from made_up import encoded
from projects import planned, wcst

from wcst import load_study, unbiased_accuracy
from wcst.engine.provenance.records import read_record

timm = pytest.importorskip("timm")
COMMIT = "a" * 40
MARKS = """
def glow(pixels, level, levels, strength, rng):
    pixels[..., level] += round(150 * strength)
    return pixels
"""
METHODS = """
def grey(batch):
    return batch.mean(1, keepdim=True).expand_as(batch)
"""
STUDY = {
    "extends": "pets.yaml",
    "seeds": [0],
    "image_size": 8,
    "controls": {"doublings": 0},
    "run": {"architectures": ["plain", "greyed", "pretrained"], "experiments": ["preference"]},
    "preference": {"epochs": 10, "batch_size": 32, "curve_points": 2},
    "architectures": {
        "plain": {"model": "ffnet", "options": {"hidden": [32]}, "learning_rate": 0.01},
        "greyed": {"extends": "plain", "augment": "methods:grey"},
        "pretrained": {"model": "lab/net", "size": 16, "preference_epochs": 1},
    },
}
TABLE = "results/pets/tables/preference.csv"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Noise, in which a dog has one bright spot. The table has no column but the label."""
    (tmp_path / "photos").mkdir()
    pictures = np.random.default_rng(0).integers(40, size=(200, 8, 8, 3), dtype=np.uint8)
    pictures[1::2, 3:5, 3:5] += 60
    for number, picture in enumerate(pictures):
        (tmp_path / f"photos/{number}.png").write_bytes(encoded(picture))
    rows = "".join(f"{number}.png,{['cat', 'dog'][number % 2]}\n" for number in range(200))
    (tmp_path / "pets.csv").write_text("file,species\n" + rows)
    (tmp_path / "marks.py").write_text(MARKS)
    (tmp_path / "methods.py").write_text(METHODS)
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(STUDY))

    repository = tmp_path / "hub/models--lab--net"
    model = timm.create_model("test_resnet.r160_in1k", num_classes=5)
    timm.models._hub.save_for_hf(model, repository / "snapshots" / COMMIT, safe_serialization=True)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(COMMIT)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    sys.modules.pop("marks", None)


def trained(dry_run):
    return {job.split("/")[3] for job in planned(dry_run) if job.startswith("train/")}


@pytest.mark.long
def test_a_painter_an_augmentation_and_a_pretrained_model_each_take_a_few_lines(folder):
    table = ["--table", "pets.csv", "--images", "photos"]
    wcst(folder, "init", "pets", *table, "--label", "species", "--paint", "marks:glow")
    wcst(folder, "run", "mine", TABLE)

    study = load_study(folder / "results/pets")
    accuracy = study.table("preference").set_index(["architecture", "measure"])["accuracy"]
    assert (
        accuracy["plain", "glow"] > 0.9 and accuracy["greyed", "species"] > accuracy["plain", "species"] + 0.1
    )

    (fetched,) = (folder / "results/pets/published").glob("*.safetensors")
    published = (folder / "hub/models--lab--net/snapshots" / COMMIT / "model.safetensors").read_bytes()
    record = read_record(fetched)
    assert record["fetched"] == {"model.safetensors": hashlib.sha256(published).hexdigest()}
    assert record["hub"] == {"name": "lab/net", "commit": COMMIT}
    shutil.rmtree(folder / "hub")
    again = unbiased_accuracy(study.model("pets", "all", "pretrained"), study.split("pets", "all").test)
    assert again == pytest.approx(accuracy["pretrained"].to_dict())
    assert study.model("pets", "all", "pretrained")[0](torch.zeros(1, 3, 8, 8)).shape == (1, 3, 16, 16)

    (folder / "methods.py").write_text(METHODS.replace("mean(1,", "amax(1,"))
    assert trained(wcst(folder, "run", "mine", TABLE, "--dry-run")) == {"greyed"}

    weights = folder / "results/pets/runs/pets/all/plain/seed0/weights.safetensors"
    before = weights.read_bytes()
    (folder / "marks.py").write_text(MARKS.replace("150", "100"))
    wcst(folder, "run", "mine", weights.relative_to(folder))
    assert weights.read_bytes() != before  # The split's files are the same, so the store could have answered.

    (folder / "marks.py").write_text(MARKS.replace("return pixels", "return pixels[0]"))
    said = wcst(folder, "run", "mine", TABLE, status=1)
    assert "marks:glow, returns uint8 of shape (8, 3)" in said and "rule train" not in said
