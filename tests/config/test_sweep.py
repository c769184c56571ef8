import re

import pytest

from wcst import InputError
from wcst.config.load import load_config, study_files
from wcst.config.sweep import Sweep
from wcst.home import Home
from wcst.results.settings.departures import departure_table, footnote

RATE, EPOCHS = "architectures.resnet20.learning_rate", "preference.epochs"
COLOR = "datasets.dsprites.cue_sets.all.predictivity.color"


def swept(sweep, **more):
    return Sweep(load_config(study_files(["demo"], Home.installed()), {"sweep": sweep, **more}))


def names(sweep, *about):
    """Without their hashes."""
    return [sweep.name(point, "dsprites", *about)[:-9] for point in sweep.points]


def test_every_combination_is_a_study_with_those_values():
    sweep = swept({RATE: ["1e-3", 0.01], "architectures.ffnet.options.hidden": [[4], [4, 2]]})
    assert [list(point.values.values()) for point in sweep.points] == [
        [0.001, "[4]"],
        [0.001, "[4, 2]"],
        [0.01, "[4]"],
        [0.01, "[4, 2]"],
    ]
    last = sweep.points[-1].study.architectures
    assert (last["resnet20"].learning_rate, last["ffnet"].options) == (0.01, {"hidden": [4, 2]})
    assert last["resnet20"].options == {"width": 8}


def test_points_share_the_runs_and_splits_that_their_values_do_not_touch():
    sweep = swept({RATE: [0.001, 0.01], COLOR: [1, 0.8]})
    assert names(sweep, "all", "resnet20") == ["", "at_0.001_0.8", "at_0.01_1.0", "at_0.01_0.8"]
    assert names(sweep, "all", "vit") == names(sweep, "all") == ["", "at_0.8", "", "at_0.8"]
    assert names(sweep, "without_dominant", "resnet20") == ["", "", "at_0.01", "at_0.01"]


def test_a_setting_that_only_one_optimiser_reads_trains_the_other_once():
    sweep = swept({"architectures.vit.optimizer": ["adam", "sgd"], "architectures.vit.momentum": [0, 0.5]})
    assert names(sweep, "all", "vit") == ["at_adam_0.0", "at_adam_0.0", "at_sgd_0.0", "at_sgd_0.5"]


def test_a_variant_follows_its_parents_swept_values_unless_it_has_its_own():
    variants = {"a.b": {"extends": "resnet20"}, "c": {"extends": "a.b", "learning_rate": 0.5}}
    sweep = swept(
        {RATE: [0.1], "architectures.a.b.options.width": [3]},
        architectures=variants,
        run={"architectures": ["a.b", "c"]},
    )
    found = sweep.points[0].study.architectures
    assert [
        (found[name].learning_rate, found[name].options["width"]) for name in ("resnet20", "a.b", "c")
    ] == [
        (0.1, 8),
        (0.1, 3),
        (0.5, 3),
    ]


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"preference.epoch": [1, 2]}, "there is no such key. Did you mean 'epochs'?"),
        ({"architectures.resnet2.learning_rate": [1, 2]}, "Did you mean 'resnet20'?"),
        ({"preference": {"epochs": [1, 2]}}, "write each key whole"),
        ({EPOCHS: 3}, "sweep.preference.epochs: should be a valid list"),
        ({EPOCHS: [3, "3"]}, "two of its values mean the same"),
        ({EPOCHS: [3, 0]}, "at preference.epochs = 0: preference.epochs: should be greater"),
        ({"architectures.vit.options.width": [48, 50]}, "50 is no multiple of the 3 heads"),
        ({COLOR: [1, 0.2]}, "predictivity of color is 0.2. Give one from chance (0.33) to 1"),
        ({COLOR.replace("color", "colour"): [1, 0.9]}, "Did you mean 'color'?"),
        ({"basin.radii": [3, 4]}, "only the preference test's"),
        ({"image_size": [16, 32]}, "run two studies and `wcst compare` them"),
        ({"split.full_size": [100, 200]}, "its values change no preference run"),
        ({"architectures.resnet20.momentum": [0, 0.9]}, "its values change no preference run"),
        ({"datasets.utkface.test_per_cell": [1, 2]}, "its values change no preference run"),
        ({"datasets.dsprites.cue_sets.all.cues": [["x", "color"]]}, "other cue sets or cues than the study"),
        ({"split": [{"seed": 1}], "split.seed": [2]}, "lies inside split"),
        ({key: [*range(1, 1001)] for key in (EPOCHS, RATE, "split.seed")}, "1,000,000,000 combinations"),
    ],
)
def test_a_mistake_in_a_sweep_is_named(sweep, message):
    with pytest.raises(InputError, match=re.escape(message)):
        swept(sweep)


def test_the_differences_from_the_paper_tell_of_the_sweep_and_not_of_a_value_that_it_replaces():
    sweep = swept({EPOCHS: [3, 120], COLOR: [0.8, 0.9]}, architectures={"resnet20": {"schedule": "step"}})
    rows = departure_table(sweep, ["dsprites"], ["preference"])
    assert [here for key, here, _ in rows if key == EPOCHS] == ["swept over [3, 120]"]
    assert ["architectures.resnet20.schedule", "step", "constant"] in rows
    note = footnote(sweep, ["dsprites"], ["preference"])
    assert "a changing learning rate; cues that miss the label in training;" in note
    assert note.endswith("the swept settings.")
    assert footnote(sweep, ["dsprites"], ["basin"]) == footnote(swept(None), ["dsprites"], ["basin"])


def test_a_sweep_needs_the_preference_test():
    with pytest.raises(InputError, match="Put `preference` in"):
        swept({EPOCHS: [1, 2]}, run={"experiments": ["balance"]})


def test_the_probes_refuse_a_cue_that_does_not_always_give_the_label():
    datasets = {"dsprites": {"cue_sets": {"all": {"predictivity": {"color": 0.9}}}}}
    with pytest.raises(InputError, match="can only study cues that all give the label"):
        swept(None, datasets=datasets)
