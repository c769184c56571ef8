"""Studies on the pretend GPU. docs/gpus.md says what that cannot show."""

import re
from dataclasses import replace

import pytest
import torch
from projects import MINI, PRETEND_GPU, Project

import wcst
from wcst.config.load import load_config, merge, study_files
from wcst.config.subject import Subject
from wcst.engine.estimate import resources
from wcst.engine.provenance.records import read_record, result_path
from wcst.experiments.curvature.workload import hessian_workload
from wcst.home import Home

PROBING = {
    "seeds": [0],
    "image_size": 8,
    "run": {"architectures": ["resnet20"], "experiments": ["preference", "curvature", "basin", "path"]},
    "datasets": {"utkface": {"cue_sets": {"all": {"cues": ["ethnicity", "gender"]}}}},
    "solution": {"epochs": 1},
    "compute": {"device": "auto", "fork": True},
}


@pytest.fixture
def paper():
    return load_config(study_files(["paper"], Home.installed()))


@pytest.mark.long
def test_a_study_trains_and_probes_on_a_card_that_holds_one_job_and_records_its_memory(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(PRETEND_GPU))
    monkeypatch.setenv("PRETEND_GB", "4")
    project = Project.new(tmp_path, merge(MINI, PROBING))
    said = project.snakemake()
    assert said.splitlines()[-1] == "The report is results/mini/report.html"
    assert re.search(r"Provided resources: gpu_processes=\D*1\b", said)
    records = [read_record(result_path(path)) for path in project.results.rglob("*.prov.json")]
    for record in records:
        runs_model = "architecture" in record["settings"]
        assert record["device"] == ("Pretend GPU" if runs_model else "cpu")
        assert (record["peak_gpu_memory_mb"] is not None) == runs_model
    assert {"train", "measure_hessian", "measure_basin", "train_curve"} <= {each["rule"] for each in records}


@pytest.mark.parametrize(
    ("free", "at_once"), [([80_000], 4), ([15_000], 2), ([6000], 1), ([0], 1), ([80_000, 15_000], 4)]
)
def test_as_many_jobs_share_this_machines_cards_as_fit_into_each(paper, monkeypatch, free, at_once):
    cards = {f"cuda:{index}": megabytes for index, megabytes in enumerate(free)}
    for module in ("wcst.config.schema", "wcst.engine.estimate.resources"):
        monkeypatch.setattr(f"{module}.usable_cards", lambda: cards)
    assert resources.at_once_on_local_cards(paper, largest_job_mb=7000) == at_once


def test_the_hessians_job_asks_for_the_host_memory_that_its_fallback_takes(paper):
    """What autograd hands over for four images, scaled to the paper's sample."""
    held = {"now": 0, "most": 0}

    class OnTheHost:
        def __init__(self, tensor):
            self.tensor = tensor.detach()
            held["now"] += tensor.nbytes
            held["most"] = max(held.values())

        def __del__(self):
            held["now"] -= self.tensor.nbytes

    data = torch.randn(4, 3, 64, 64), torch.arange(4) % 3
    with torch.autograd.graph.saved_tensors_hooks(OnTheHost, lambda kept: kept.tensor):
        wcst.hessian_trace(wcst.build_model("resnet20", 3), data, probes=2, device="cpu")
    work = hessian_workload(paper.curvature, Subject(paper, "dsprites", "all", "resnet20").sizes)
    without = resources.megabytes(paper, replace(work, has_second_derivatives=False))
    assert (
        resources.megabytes(paper, work) - without > held["most"] / 4 * paper.curvature.sample / 2**20 > 4000
    )
