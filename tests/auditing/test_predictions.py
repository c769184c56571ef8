"""`wcst.audit` and `wcst audit --predictions` on models whose behaviour is planted."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import wcst
from wcst.auditing.of_table import audit_file
from wcst.auditing.predictions.groups import training_wanted
from wcst.auditing.report.wording import findings
from wcst.auditing.settings import Layout

PULLS = ["pull", "low", "high", "level", "toward"]


def pets(rows=4000, follows=0.4, seed=0):
    """A model that is 90% right, but says dog on grass and cat on a sofa with chance `follows`."""
    random = np.random.default_rng(seed)
    dog, grass, night = random.integers(2, size=(3, rows))
    says = np.where(random.random(rows) < follows, grass, np.where(random.random(rows) < 0.9, dog, 1 - dog))
    names = np.array(["cat", "dog"])
    cues = {"ground": np.array(["sofa", "grass"])[grass], "light": np.array(["day", "night"])[night]}
    return pd.DataFrame({"species": names[dog], "said": names[says], **cues})


def audited(table, *cues, **options):
    return wcst.audit(table, "species", "said", list(cues) or None, **options)


def test_the_followed_cue_is_a_shortcut_and_the_other_is_clear():
    found = audited(table := pets())
    assert found.cues["verdict"].to_dict() == {"ground": "shortcut", "light": "clear"}
    assert found.cues.loc["ground", "pull"] == pytest.approx(0.4, abs=0.03)
    assert tuple(found.cues.loc["ground", ["level", "toward"]]) == ("sofa", "cat")
    assert "ground as a shortcut" in found.headline
    # With two classes and two levels, the cue's unbiased accuracy is ½ + pull/2.
    agrees = (table["said"] == "dog") == (table["ground"] == "grass")
    unbiased = agrees.groupby([table["species"], table["ground"]]).mean().mean()
    assert unbiased == pytest.approx(0.5 + found.cues.loc["ground", "pull"] / 2)


def test_groups_are_fairlearns_and_their_intervals_scipys():
    metrics, table = pytest.importorskip("fairlearn.metrics"), pets()
    theirs = metrics.MetricFrame(
        metrics=lambda true, said: np.mean(true == said),
        y_true=table["species"],
        y_pred=table["said"],
        sensitive_features=table[["species", "ground"]],
    )
    found = audited(table, "ground")
    assert found.groups.set_index(["class", "level"])["accuracy"].to_dict() == theirs.by_group.to_dict()
    worst = found.worst_group
    interval = stats.binomtest(round(worst["accuracy"] * worst["rows"]), worst["rows"]).proportion_ci(
        method="wilson"
    )
    assert (worst["accuracy"], worst["low"], worst["high"]) == pytest.approx((theirs.group_min(), *interval))


def test_neither_the_order_of_the_classes_nor_of_the_rows_matters():
    table = pets()
    assert audited(table[::-1]).to_dict() == audited(table).to_dict()
    of_the_second_class = {"positive": None, "rates": None}
    swapped = audited(table, classes=["dog", "cat"]).to_dict()
    assert swapped | of_the_second_class == audited(table).to_dict() | of_the_second_class
    renamed = audited(table.replace({"cat": "zebra"})).cues
    assert renamed[["verdict", "pull", "low", "high"]].equals(
        audited(table).cues[["verdict", "pull", "low", "high"]]
    )


def test_a_shortcut_into_one_of_five_classes_is_found():
    random = np.random.default_rng(0)
    label, marked = random.integers(5, size=3000), random.random(3000) < 0.3
    table = pd.DataFrame({"species": label, "marked": marked, "said": np.where(marked, 4, label)})
    cue = audited(table).to_dict()["cues"]["marked"]
    assert (cue["verdict"], cue["pull"], cue["level"], cue["toward"]) == ("shortcut", 0.8, "True", "4")


@pytest.mark.parametrize("marks", [("train", "val", "test"), (0, 1, 2)])
def test_only_held_out_rows_count(marks):
    test = pets(1000)
    learned = test.assign(said=test["species"])
    table = pd.concat(
        [part.assign(part=mark) for part, mark in zip((learned, learned, test), marks, strict=True)]
    )
    for found in (audited(table, split="part"), audited(table.rename(columns={"part": "Split"}))):
        assert found.rows == 1000
        assert found.cues.equals(audited(test).cues)


def test_a_level_that_is_merely_hard_has_no_pull_but_gets_no_all_clear():
    table = pets(8000, follows=0)
    night = table["light"] == "night"
    table.loc[night, "said"] = np.resize(["cat", "dog"], night.sum())
    found = audited(table)
    assert found.cues["verdict"].to_dict() == {"light": "weakness", "ground": "clear"}
    assert found.cues.loc["light", "high"] < 0.05 and found.status == "suspect"
    assert "a weakness in light" in found.headline and "light = night" in found.headline


def test_an_all_clear_names_the_cues_that_it_is_about():
    assert "of the cues examined (light) none" in audited(pets(follows=0), "light").headline


@pytest.mark.parametrize("said", [["cat", "dog", "dog"], ["cat"]], ids=["guessing", "constant"])
def test_a_model_at_chance_is_called_just_that(said):
    table = pets(follows=0)
    table = pd.concat([table, *[table[table["species"] == "cat"]] * 5])
    headline = audited(table.assign(said=np.resize(said, len(table)))).headline
    assert "no better than chance" in headline and "ground" not in headline


def test_a_cue_that_never_parts_from_the_label_is_undecided():
    table = pets().assign(ground=lambda table: table["species"].map({"cat": "sofa", "dog": "grass"}))
    found = audited(table, "ground")
    assert found.to_dict()["cues"]["ground"] == {
        **dict.fromkeys(["pull", "level", "toward", "rows_wanted", "by", "follows", "class_pull", "shift"]),
        "gives_label": True,
        "verdict": "undecided",
        "low": 0,
        "high": 1,
    }
    assert (found.groups["rows"] == 0).sum() == 2
    assert "empty groups" in findings(found)[0]


def test_the_rows_that_an_undecided_cue_wants_do_decide_it():
    table = pets(120, follows=0, seed=3)
    cue = audited(table, "ground").cues.loc["ground"]
    assert cue["verdict"] == "undecided"
    more = pd.concat([table] * (2 + cue["rows_wanted"] // 120))
    assert audited(more, "ground").cues["verdict"].item() != "undecided"
    assert cue["rows_wanted"] < 3000


def test_a_bystanders_pull_goes_when_the_real_cue_is_held_fixed():
    table = pets(20_000)
    outdoors = (table["ground"] == "grass") ^ (np.random.default_rng(1).random(len(table)) < 0.15)
    found = audited(table.assign(outdoors=outdoors))
    assert found.cues.loc["outdoors", "verdict"] == "shortcut"
    assert found.held_fixed.set_index("cue")["verdict"].to_dict() == {
        "ground": "shortcut",
        "outdoors": "clear",
    }
    assert found.shortcuts == ["ground"] and found.cues.loc["outdoors", "follows"] == "ground"


def test_a_measurement_is_cut_in_three_and_a_missing_value_is_a_level():
    table = pets(3000, follows=0).assign(size=np.arange(3000) / 10)
    table.loc[table["size"] >= 200, "said"] = "dog"
    table = pd.concat([table, pets(300, follows=0)])
    found = audited(table, "size")
    rows = found.groups.groupby("level")["rows"].sum().to_dict()
    assert rows == {"0 to 99.9": 1000, "100 to 200": 1000, "200 to 300": 1000, "(missing)": 300}
    assert tuple(found.cues.loc["size", ["verdict", "level", "toward"]]) == ("shortcut", "200 to 300", "dog")


def test_numbered_sites_are_not_averaged_into_an_all_clear():
    table = pets(12_000, follows=0).assign(site=np.arange(12_000) % 60)
    table.loc[table["site"] == 17, "said"] = "dog"
    assert tuple(audited(table, "site").cues.loc["site", ["verdict", "level"]]) == ("shortcut", "17")


def test_ids_constants_and_the_models_own_outputs_are_no_cues():
    table = pets(500).assign(id=range(500), file=[f"{i}.jpg" for i in range(500)], camera="a")
    table["prob_dog"] = (table["said"] == "dog") / 2 + np.linspace(0, 0.49, 500)
    found = audited(table)
    assert set(found.cues.index) == {"ground", "light"}
    assert all(name in " ".join(found.notes) for name in ("id", "file", "camera", "prob_dog"))


def test_scores_numbers_and_other_spellings_stand_in_for_the_column():
    table = pets(500)
    expected, dog = audited(table).cues[PULLS], (table["said"] == "dog").astype(float)
    scores = table.assign(p_dog=dog, p_cat=0.5, a=0.5, b=dog)
    cues = ["ground", "light"]
    assert wcst.audit(scores, "species", ["p_dog", "p_cat"], cues).cues[PULLS].equals(expected)
    assert (
        wcst.audit(scores, "species", ["a", "b"], cues, classes=["cat", "dog"]).cues[PULLS].equals(expected)
    )
    assert audited(table.assign(said=1 - dog), classes=["dog", "cat"]).cues[PULLS].equals(expected)
    truths = table.assign(species=table["species"] == "dog", said=dog)
    assert audited(truths).cues["pull"].equals(expected["pull"])
    assert audited(table.assign(said=table["said"].str.upper() + " ")).cues[PULLS].equals(expected)


def test_swapped_predictions_are_pointed_out():
    table = pets(follows=0).replace({"said": {"cat": "dog", "dog": "cat"}})
    assert any("--classes dog,cat" in note for note in audited(table).notes)
    assert not any("--classes" in note for note in audited(pets(follows=1)).notes)


def test_a_class_that_only_the_model_knows_can_be_declared():
    table = pets(follows=0)
    table.loc[table["light"] == "night", "said"] = "owl"
    assert tuple(audited(table, classes=["cat", "dog", "owl"]).cues.loc["light", ["pull", "toward"]]) == (
        1,
        "owl",
    )


@pytest.mark.parametrize(
    "change, way_out",
    [
        ({"said": "owl"}, "'owl' is not one of the classes .* --classes"),
        ({"said": 1}, "outputs' numbers.*--classes"),
        ({"said": 7.3}, "no probabilities.*--threshold"),
        ({"said": None}, "No held-out row has a prediction"),
        ({"split": "train"}, "no held-out rows.*marked test"),
        ({"species": "cat"}, "one class"),
    ],
)
def test_what_cannot_be_audited_is_named_with_the_way_out(change, way_out):
    with pytest.raises(wcst.InputError, match=way_out):
        audited(pets(50).assign(**change))


@pytest.mark.parametrize("seed", range(5))
def test_the_training_pictures_wanted_make_the_cue_useless(seed):
    counts = np.random.default_rng(seed).integers(0, 500, (4, 3))
    wanted = training_wanted(counts)
    mixes = (counts + wanted) / (counts + wanted).sum(1, keepdims=True)
    assert np.ptp(mixes, axis=0).max() < 0.005
    assert (wanted.min(1) == 0).all()
    assert training_wanted(np.array([[95, 5], [5, 95]])).tolist() == [[0, 90], [90, 0]]


def test_a_spreadsheets_export_gives_what_the_frame_gives(tmp_path):
    table = pets(300).assign(
        p_cat=lambda t: (t["said"] == "cat") * 0.5 + 0.25, p_dog=0.5, size=np.arange(300) / 7
    )
    table.to_csv(tmp_path / "t.csv", sep=";", decimal=",", index=False, encoding="utf-16")
    for predictions in (["Said"], ["p_*"]):
        found = audit_file(tmp_path / "t.csv", Layout("SPECIES", ["ground", "size"]), predictions, None)
        assert found.cues[PULLS].equals(audited(table, "ground", "size").cues[PULLS])


def test_the_command_prints_only_json_and_needs_no_torch(tmp_path):
    pytest.importorskip("typer")
    pets().to_csv(tmp_path / "pets.csv", index=False)
    (tmp_path / "torch.py").write_text("raise ImportError")
    words = [sys.executable, "-m", "wcst", "audit", "pets.csv", "--label", "species", "--predictions", "said"]
    printed = json.loads(
        subprocess.run([*words, "--json"], cwd=tmp_path, capture_output=True, check=True).stdout
    )
    assert printed == audited(pets()).to_dict()
    assert set(printed["worst_group"]) == {"class", "cue", "level", "rows", "accuracy", "low", "high"}
    text = subprocess.run(words, cwd=tmp_path, capture_output=True, check=True, text=True).stdout
    assert text.startswith(printed["headline"])


def test_neither_a_stray_label_nor_a_rare_class_makes_a_good_model_a_guesser():
    table = pets(follows=0)
    table.loc[0, "species"] = "dgo"
    found = audited(table)
    assert not found.at_chance and any("'dgo'" in note for note in found.notes)
    rare = pd.DataFrame(
        {"species": np.repeat([0, 0, 1], [780, 200, 20]), "said": np.repeat([0, 1], [780, 220])}
    )
    assert not audited(rare).at_chance


@pytest.mark.parametrize(("scale", "threshold"), [(1, 30), (1, 0), (1, -1), (100, 300)])
@pytest.mark.parametrize("columns", ["p_dog", ["p_cat", "p_dog"]])
def test_a_threshold_beyond_the_scale_of_the_scores_is_refused(scale, threshold, columns):
    dog = np.linspace(0.01, 0.99, 200)
    table = pd.DataFrame(
        {"pet": np.where(dog > 0.4, "dog", "cat"), "p_cat": scale * (1 - dog), "p_dog": scale * dog}
    )
    with pytest.raises(wcst.InputError, match="would give every row the same class"):
        wcst.audit(table, "pet", columns, threshold=threshold)
    assert wcst.audit(table, "pet", columns, threshold=0.4 * scale).accuracy == 1
