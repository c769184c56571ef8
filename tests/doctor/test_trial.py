import os
import sys

import pytest
import torch
from projects import PRETEND_GPU, REPOSITORY, run

from wcst.doctor import speedups
from wcst.doctor.agreement import Examined
from wcst.doctor.hardware import usable_device

NETS = """
import torch
from torch import nn

class Faulty(nn.Sequential):
    def forward(self, x):
        return super().forward(x) * (-1 if torch.is_autocast_enabled("cpu") else 1)

def faulty(classes):
    return Faulty(nn.Flatten(), nn.Linear(192, classes))

def noisy(classes):
    return nn.Sequential(nn.Flatten(), nn.Dropout(0.5), nn.Linear(192, classes))

def misfit(classes):
    return nn.Linear(5, classes)
"""


def examined(model, options, precision="bfloat16", device="cpu"):
    about = {"model": model, "options": options, "image_size": 8, "precision": precision}
    return Examined("net", about, torch.device(device))


@pytest.mark.parametrize(
    ("function", "precision", "grade", "words"),
    [
        ("faulty", "bfloat16", "FAILS", "Set precision: float32"),
        ("faulty", "float32", "ok", "nothing to compare"),
        ("noisy", "bfloat16", "ok", "off the CPU's"),
        ("misfit", "float32", "FAILS", "stops: The model fails on a batch"),
    ],
)
def test_a_model_is_held_against_the_cpu_in_float32(tmp_path, monkeypatch, function, precision, grade, words):
    (tmp_path / "examined_nets.py").write_text(NETS)
    monkeypatch.syspath_prepend(tmp_path)
    options = {"function": f"examined_nets:{function}", "arguments": {}}
    (finding,) = examined("custom", options, precision).training()
    assert finding.grade == grade and words in finding.text


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_each_probe_of_a_sound_model_passes(device):
    experiments = ["surface", "curvature", "basin", "path", "leak"]
    findings = list(examined("resnet20", {"width": 2}, device=device).probes(experiments, "batch"))
    assert len(findings) >= 5 and {finding.grade for finding in findings} == {"ok"}


@pytest.mark.gpu
def test_graphs_and_forking_agree_with_the_plain_way():
    model = {"model": "resnet20", "options": {"width": 2}, "image_size": 8, "classes": 2, "batch": 16}
    findings = [speedups.graphs("net", model | {"precision": "auto"}, True), speedups.forking("cuda", True)]
    assert all("has the same losses" in finding.text for finding in findings)


@pytest.mark.gpu
def test_graphs_that_do_not_replay_fail_the_doctor(monkeypatch):
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda _: None)
    model = {"model": "ffnet", "options": {"hidden": [8]}, "image_size": 8, "classes": 2, "batch": 16}
    finding = speedups.graphs("net", model | {"precision": "auto"}, True)
    assert finding.grade == "FAILS" and "graphs: false" in finding.text


@pytest.mark.parametrize(
    ("loss", "seconds", "is_on", "grade", "advice"),
    [
        (1.0, 0.5, False, "note", "{graphs: true}"),
        (1.0, 0.5, True, "ok", "without."),
        (1.0, 2.0, True, "note", "{graphs: false}"),
        (1.1, 0.5, True, "FAILS", "{graphs: false}"),
        (1.1, 0.5, False, "note", "Leave compute.graphs off"),
    ],
)
def test_graphs_are_advised_only_if_they_agree_and_are_faster(
    monkeypatch, loss, seconds, is_on, grade, advice
):
    """The plain way has a loss of 1 and takes a second."""
    monkeypatch.setattr(
        speedups, "_train", lambda _, __, replay: ([loss], seconds) if replay else ([1.0], 1.0)
    )
    model = {"model": "ffnet", "options": {"hidden": [8]}, "image_size": 8, "classes": 2, "precision": "auto"}
    finding = speedups.graphs("net", model, is_on)
    assert finding.grade == grade and advice in finding.text


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine's GPU works")
def test_a_card_that_torch_cannot_use_fails_unless_the_cpu_was_asked_for(card):
    found = {wanted: usable_device(wanted) for wanted in ("cpu", "auto", "cuda")}
    assert [finding.grade for _, finding in found.values()] == ["ok", "FAILS", "FAILS"]
    assert [device and device.type for device, _ in found.values()] == ["cpu", "cpu", None]
    assert "would run on the CPU" in found["auto"][1].text and "CUDA 12.6" in found["auto"][1].text


# As a job under conda has it: wcst is loaded by the launcher, and is on no path. The first card is busy.
UNDER_CONDA = """
import runpy, sys
sys.path[:] = [folder for folder in sys.path if not folder.endswith("/src")]
runpy.run_path(sys.argv[1])["load_package"]()
from wcst.doctor.trial import Plan, try_machine
model = {"model": "ffnet", "options": {"hidden": [8]}, "image_size": 8, "classes": 2, "batch": 16}
trial = try_machine(Plan({}, [model | {"precision": "auto"}]), "auto")
print(trial.machine and trial.machine.device, *trial.findings, sep="\\n")
"""


@pytest.mark.long
def test_the_doctors_processes_find_wcst_where_it_is_not_installed_and_keep_to_the_card_that_works(tmp_path):
    pretending = {"PYTHONPATH": str(PRETEND_GPU), "PRETEND_CARDS": "2", "PRETEND_BUSY": "0"}
    command = [sys.executable, "-c", UNDER_CONDA, REPOSITORY / "workflow/launch.py"]
    said = run(command, tmp_path, env=os.environ | pretending)
    assert said.startswith("Pretend GPU") and "a tiny job has the same losses" in said and "FAILS" not in said
