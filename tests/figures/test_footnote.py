import re

import pytest

pytest.importorskip("pydantic")

from wcst.config.load import load_config, study_files
from wcst.config.sweep import Sweep
from wcst.experiments.registry import EXPERIMENTS
from wcst.home import Home
from wcst.results.departures.describe import scale_note


def note(*studies, experiments=("preference",), **overrides):
    config = load_config(study_files(studies, Home.installed()), overrides)
    return scale_note(Sweep(config), config.run.datasets, experiments).removeprefix("Unlike the paper: ")


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ({}, ""),
        ({"surface": {"points": 5}}, ""),
        ({"seeds": [4], "image_size": 32}, "32-pixel images, not 64; 1 seed, not 10."),
        ({"preference": {"epochs": 500, "batch_size": 8}}, "smaller batches; more epochs."),
        ({"datasets": {"dsprites": {"source": "rendered"}}}, "rendered dSprites."),
        ({"datasets": {"dsprites": {"test_per_cell": None}}}, "more test images."),
        ({"datasets": {"utkface": {"test_per_cell": 900}}}, "fewer test images."),
        ({"datasets": {"utkface": {"cues": {"age": {"edges": [30]}}}}}, "other classes."),
        ({"architectures": {"ffnet": {"options": {"hidden": [9000]}}}}, "larger models."),
        ({"architectures": {"vit": {"options": {"depth": 2, "mlp": 999}}}}, "other models."),
        (
            {"split": {"train_share": 0.5}, "architectures": {"vit": {"momentum": 0.5}}},
            "other optimiser settings and details.",
        ),
    ],
)
def test_the_footnote_says_in_which_way_a_figures_study_differs(overrides, words):
    assert note(**overrides) == words


@pytest.mark.parametrize(
    ("experiment", "papers_own", "ours"),
    [
        ("basin", {"basin": {"on_entry": False}}, "basins read on entry, not after all epochs."),
        ("surface", {"surface": {"pictures": None}}, "fewer images behind each loss."),
        (
            "curvature",
            {"curvature": {"sample": None}, "probes": {"statistics": "frozen"}},
            "BatchNorm statistics by batch; fewer images behind each loss.",
        ),
    ],
)
def test_wcsts_protocol_is_unlike_the_paper_and_the_papers_is_not(experiment, papers_own, ours):
    assert note(experiments=[experiment]) == ours
    assert note(experiments=[experiment], **papers_own) == ""


@pytest.mark.parametrize("study", ["smoke", "demo", "laptop"])
def test_the_footnote_is_four_lines_of_a_column_and_names_no_key(study):
    for experiment in EXPERIMENTS:
        words = note(study, experiments=[experiment])
        assert 0 < len(words) < 250 and not re.search(r"_|\w\.\w", words)
