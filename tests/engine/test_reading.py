"""What a user's model reads counts, though no config lists it."""

import json
import shutil
import sys

import h5py
import numpy as np
import pytest
import safetensors.numpy
import torch
from projects import OWN_WEIGHTS, run

import wcst
from wcst.engine.provenance.records import read_record
from wcst.engine.staleness.fingerprint import Fingerprints
from wcst.engine.staleness.unlisted import (
    fingerprint_of_file,
    fingerprint_of_variable,
    place_of,
    present_fingerprint,
)
from wcst.home import Home
from wcst.networks.training.checkpoint import Checkpoint, Unforeseen

READERS = """
import glob, json, os, sqlite3, tempfile
from pathlib import Path
import h5py, numpy, safetensors, safetensors.torch, torch

def read():
    json.load(open("plain.json"))
    numpy.load("array.npy")
    torch.load("pickled.pt")
    torch.jit.load("scripted.pt")
    safetensors.torch.load_file("whole.safetensors")
    safetensors.safe_open(filename=Path("lazy.safetensors"), framework="pt")
    h5py.File("store.h5").close()
    Path("latest").read_text()
    glob.glob("checkpoints/*.pt")
    os.path.exists("optional.pt")
    os.path.isdir("tuned")
    os.getenv("CHECKPOINT"), os.environ.get("HF_TOKEN"), os.environ.get("SLURM_JOB_ID")
    os.environ.get("TEMPERATURE"), os.path.expandvars("$NUM_TOKENS/a"), os.path.expanduser("~")
    dict(os.environ).get("COPIED")
    for place in (".config/lab", "token", ".cache/mine"):
        numpy.load(Path.home() / place / "array.npy")
    os.path.exists("/etc/no-such-lab.json")
    os.makedirs("checkpoints", exist_ok=True)

    with open("my.log", "a") as log:
        log.write("built")
    with tempfile.TemporaryDirectory(dir=".") as scratch:
        Path(scratch, "a").write_text("scratch")
        Path(scratch, "a").read_text()
    import importlib.metadata, inspect, transformers
    importlib.metadata.version("numpy"), inspect.stack()
"""
WATCHED = """
import json, sys
from pathlib import Path
from wcst.engine.jobs.reading import Reading

loaded = {}
reading = Reading(loaded, {Path("mine.py").resolve()}, [Path("declared.txt")])
reading.start({"h5py"})
import mine
mine.read()
Path("wcsts_own.txt").read_text()
reading.finish()
print(json.dumps(loaded))
"""
DEPLOYED = """
import safetensors.torch

def deployed(classes):
    model = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(3, classes))
    model.load_state_dict(safetensors.torch.load_file("best.safetensors"))
    return model
"""
SCORES = "results/own/runs/dots/all/deployed/trained/accuracy.csv"


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_every_usual_way_to_read_is_seen_and_nothing_else(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CHECKPOINT", "best")
    for name in ("plain.json", "first", "second", "wcsts_own.txt"):
        (tmp_path / name).write_text(f'"{name}"')
    np.save("array.npy", np.zeros(1))
    torch.save({}, "pickled.pt")
    torch.jit.save(torch.jit.script(torch.nn.ReLU()), "scripted.pt")
    for name in ("whole", "lazy"):
        safetensors.numpy.save_file({"w": np.zeros(1)}, f"{name}.safetensors")
    h5py.File("store.h5", "w").close()
    (tmp_path / "latest").symlink_to("first")
    (tmp_path / "checkpoints").mkdir()
    (tmp_path / "mine.py").write_text(READERS)
    monkeypatch.setenv("HOME", str(home := tmp_path_factory.mktemp("home")))
    at_home = [f"{place}/array.npy" for place in (".config/lab", "token", ".cache/mine")]
    for place in at_home:
        (home / place).parent.mkdir(parents=True)
        shutil.copy("array.npy", home / place)
    loaded = json.loads(run([sys.executable, "-c", WATCHED], tmp_path).splitlines()[-1])
    files = "plain.json array.npy pickled.pt scripted.pt whole.safetensors lazy.safetensors store.h5 latest"
    looked_for = ["optional.pt", "tuned", "/etc/no-such-lab.json"]
    expected = {f"file {name}" for name in [*files.split(), *looked_for, *(f"~/{each}" for each in at_home)]}
    variables = {
        f"variable {name}" for name in ("CHECKPOINT", "HF_TOKEN", "TEMPERATURE", "NUM_TOKENS", "COPIED")
    }
    assert loaded.keys() == expected | variables | {"folder checkpoints"}

    def changed():
        return set(Fingerprints(Home.installed()).changed(loaded))

    assert changed() == set()
    (tmp_path / "latest").unlink()
    (tmp_path / "latest").symlink_to("second")
    (tmp_path / "optional.pt").touch()
    (tmp_path / "tuned").mkdir()
    (tmp_path / "checkpoints/.2.pt").touch()
    (home / at_home[-1]).unlink()
    for variable in variables:
        monkeypatch.setenv(variable.split()[1], "another")
    of_files = {
        "file latest",
        "file optional.pt",
        "file tuned",
        f"file ~/{at_home[-1]}",
        "folder checkpoints",
    }
    assert changed() == of_files | variables


def test_a_cache_that_a_library_fills_again_makes_nothing_stale_and_a_lost_file_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    entry = {"kind": "file", "file": "best.pt", "fingerprint": "0" * 64}
    assert Fingerprints(Home.installed()).changed({"lost": entry, "cleared": entry | {"cached": True}}) == [
        "lost"
    ]


@pytest.mark.parametrize("moves_too", [False, True])
def test_a_file_outside_the_project_counts_whether_it_stays_or_moves_with_it(tmp_path, moves_too):
    (file := tmp_path / "lab/data/width").parent.mkdir(parents=True)
    file.write_text("4")
    entry = {
        "kind": "file",
        "fingerprint": fingerprint_of_file(file),
        **place_of(file, tmp_path / "lab/project"),
    }
    (project := tmp_path / "elsewhere/project").mkdir(parents=True)
    if moves_too:
        file = file.parent.rename(tmp_path / "elsewhere/data") / "width"
    assert present_fingerprint(entry, project=project) == entry["fingerprint"]
    file.write_text("8")
    assert present_fingerprint(entry, project=project) != entry["fingerprint"]


def test_a_state_is_resumed_only_while_all_that_was_read_is_unchanged_and_then_that_counts(tmp_path):
    def opened(environment, read, **how):
        is_unchanged = lambda loaded: not Fingerprints(Home.installed(), environment).changed(loaded)  # noqa: E731
        return Checkpoint(tmp_path / "state", seconds=0, unforeseen=Unforeseen(read, is_unchanged), **how)

    first, read = {"JITTER": "5"}, {}
    checkpoint = opened(first, read)
    read["JITTER"] = {
        "kind": "variable",
        "file": "JITTER",
        "fingerprint": fingerprint_of_variable("JITTER", first),
    }
    checkpoint.sweep([0], lambda _: "of the first try")
    assert opened(first, inherited := {}).sweep([0], str) == ["of the first try"] and inherited == read
    assert opened({"JITTER": "0"}, inherited := {}).sweep([0], str) == ["0"] and not inherited


def test_a_run_never_replaces_a_file_that_it_reads(own):
    before = (own.folder / OWN_WEIGHTS).read_bytes()
    own.configure({"architectures": {"old": {"model": "nets:net", "weights": OWN_WEIGHTS}}})
    own.configure({"run": {"architectures": ["net", "old"]}, "preference": {"epochs": 1}})
    assert f"{OWN_WEIGHTS} is read by this run" in own.snakemake(status=1)
    own.edit("nets.py", new=f"\ndef old(classes):\n    open({OWN_WEIGHTS!r})\n    return net(classes)\n")
    own.configure({"architectures": {"old": {"model": "nets:old", "weights": None, "trained": True}}})
    scores = SCORES.replace("deployed", "old")
    said = own.snakemake(scores, OWN_WEIGHTS, "--cores", "1", "--prioritize", scores, status=1)
    assert f"{OWN_WEIGHTS} is read by this run" in said and (own.folder / OWN_WEIGHTS).read_bytes() == before


def save_weights(project, slope):
    """With a slope of 1 it says `red` for red pictures, and with −1 the opposite."""
    weights = {"2.weight": np.float32([[-slope, 0, 0], [slope, 0, 0]]), "2.bias": np.float32([0, 0])}
    safetensors.numpy.save_file(weights, project.folder / "best.safetensors")


@pytest.mark.long
def test_a_trained_model_that_loads_its_own_weights_is_scored_as_it_is_now(own, monkeypatch):
    def accuracy():
        own.snakemake("results/own/tables/preference.csv")
        return wcst.load_study(own.results).table("preference").set_index("measure")["accuracy"]["easy"]

    own.edit("nets.py", new=DEPLOYED)
    own.configure({"architectures": {"deployed": {"model": "nets:deployed", "trained": True}}})
    own.configure({"run": {"architectures": ["deployed"]}})
    own.configure({"datasets": {"dots": {"cues": {"easy": {"values": ["dim", "red"]}}}}})
    save_weights(own, 1)
    assert accuracy() == 1
    save_weights(own, -1)
    assert "the file best.safetensors, which its code reads, has changed" in own.status()
    assert "--sources" in own.wcst("keep", "smoke", "my.yaml", "--reason", "hasty", status=2)
    assert "best.safetensors" in own.wcst("reproduce", SCORES, status=2)
    monkeypatch.syspath_prepend(own.folder)
    with pytest.raises(wcst.InputError, match="not as it was when the model was scored"):
        wcst.load_study(own.results).model("dots", "all", "deployed")
    assert accuracy() == 0

    shutil.rmtree(own.results / "runs")  # With their records, so that only the tables can tell.
    assert own.planned("results/own/tables/preference.csv") == set()
    save_weights(own, 1)
    assert accuracy() == 1 and not read_record(own.folder / SCORES)["reused"]


def test_the_store_tells_trainings_apart_by_what_their_model_read(own):
    own.edit("nets.py", "Linear(192, 4), nn.ReLU(), nn.Linear(4,", "Linear(192, WIDTH), nn.Linear(WIDTH,")
    own.edit("nets.py", new="WIDTH = int(open('width').read())\n")
    for width, trainings in ((2, 2), (3, 3), (2, 3)):
        (own.folder / "width").write_text(str(width))
        own.snakemake(OWN_WEIGHTS)
        assert len(safetensors.numpy.load_file(own.folder / OWN_WEIGHTS)["1.bias"]) == width
        assert own.trainings == trainings
