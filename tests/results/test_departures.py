import re
from fnmatch import fnmatchcase

import pandas as pd
import pytest

pytest.importorskip("pydantic")

from wcst.config.base import merge
from wcst.config.load import load_config, study_files
from wcst.config.sweep import Sweep
from wcst.experiments.registry import EXPERIMENTS
from wcst.figures.sampled import with_samples
from wcst.home import Home
from wcst.results.settings import departures
from wcst.results.settings.used import used_settings

PAPERS_PROTOCOL = {"split": {"vary": []}, "controls": {"doublings": 0}}


def study(*studies, **overrides):
    return load_config(study_files(studies, Home.installed()), overrides)


def whole_note(config, experiments=("preference",)):
    return departures.footnote(Sweep(config), config.run.datasets, experiments)


def note(*studies, experiments=("preference",), **overrides):
    """What is said of these overrides alone. No setting brings the copies back."""
    said = whole_note(study(*studies, **merge(PAPERS_PROTOCOL, overrides)), experiments)
    return re.sub(r"Unlike the paper: (copies removed(\.|; ))?|; copies removed", "", said)


def test_even_the_paper_study_says_that_it_varies_pairings_removes_copies_and_repairs_runs():
    assert whole_note(study()) == (
        "Unlike the paper: varied pairings and splits; copies removed; a failed run trains longer."
    )


def test_the_table_has_each_key_with_both_values():
    sprites = {"folding": "quadrant", "cues": {"color": {"values": ["blue", "red", "green"]}}}
    wide = {"extends": "vit", "learning_rate": 0.1}
    config = study(
        datasets={"dsprites": sprites},
        architectures={"vit.wide": wide},
        run={"architectures": ["vit.wide"]},
        **PAPERS_PROTOCOL,
    )
    assert departures.departure_table(Sweep(config), ["dsprites"], ["preference"]) == [
        ["copies", "removed", "kept"],
        ["architectures.vit.wide.learning_rate", "0.1", "0.005"],
        ["datasets.dsprites.cues.color.values", "[blue, red, green]", "[red, green, blue]"],
        ["datasets.dsprites.folding", "quadrant", "none or phase"],
    ]


def test_every_setting_of_the_paper_is_a_key_of_some_study():
    own = {"optimizer": {"function": "methods:lion", "rate": 1}}
    cue_sets = {"without_dominant": {"predictivity": {"scale": 0.9}}}
    config = study(
        datasets={"dsprites": {"cue_sets": cue_sets}},
        architectures={"own": {"model": "ffnet", **own}},
        run={"architectures": ["ffnet", "vit", "own"]},
    )
    keys = [*used_settings(config, config.run.datasets, EXPERIMENTS), "copies"]
    for entry in departures._paper():
        for pattern in entry.settings:
            assert any(fnmatchcase(key, pattern) for key in keys), pattern


def test_the_figure_of_pairings_has_the_footnote_of_the_runs_that_it_shows():
    assert whole_note(study("laptop"), ["pairing"]) == whole_note(study("laptop"))


def test_a_part_of_a_data_set_is_called_a_sample_and_a_whole_local_copy_is_not_mentioned():
    counts = pd.DataFrame(
        [("sprites", "found", 64_834), ("faces", "found", 23_708), ("pets", "found", 9)],
        columns=["dataset", "what", "count"],
    )
    kinds = {"sprites": "dsprites", "faces": "utkface", "pets": "table"}
    titles = {"sprites": "dSprites", "faces": "UTKFace", "pets": "pets"}
    assert with_samples("Note.", counts, kinds, titles) == "Note. The data is a sample: 9% of dSprites."
    assert with_samples("Note.", counts, {"faces": "utkface"}, titles) == "Note."


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ({}, ""),
        ({"surface": {"points": 5}}, ""),
        ({"datasets": {"dsprites": {"folding": "none", "source": "all.npz"}}}, ""),
        ({"split": {"vary": ["pairing"]}}, "varied pairings."),
        ({"architectures": {"resnet20": {"frozen": True}}}, "another way to train."),
        ({"run": {"architectures": ["resnet18"]}}, "other models."),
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


@pytest.mark.parametrize("name", ["smoke", "demo", "laptop"])
def test_the_footnote_is_five_lines_of_a_column_and_names_no_key(name):
    for experiment in EXPERIMENTS:
        words = whole_note(study(name), [experiment])
        assert 0 < len(words) < 330 and not re.search(r"_|\w\.\w", words)
