"""A table of predictions is read rightly, or refused with the cause."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit, softmax

import wcst
from wcst.auditing.of_table import audit_file
from wcst.auditing.report.terminal import as_text
from wcst.auditing.settings import Layout

ROWS, PETS = 1200, np.array(["cat", "dog"])
_RANDOM = np.random.default_rng(0)
LABEL, SITE = _RANDOM.integers(2, size=ROWS), _RANDOM.choice(["north", "south"], ROWS)
SAID = np.where(_RANDOM.random(ROWS) < 0.85, LABEL, 1 - LABEL)
SCORE = ((SAID + _RANDOM.uniform(0.01, 0.99, ROWS)) / 2).round(4)
RIGHT, PART = LABEL == SAID, np.resize(["train", "train", "val", "test"], ROWS).astype(object)
TWELVE = _RANDOM.integers(12, size=ROWS)
MEANT = np.where(_RANDOM.random(ROWS) < 0.9, TWELVE, _RANDOM.integers(12, size=ROWS))
AS_TEXT = sorted(map(str, range(12)))
PLACES = np.argsort(np.array(AS_TEXT, int))[MEANT]


@pytest.fixture
def run(tmp_path):
    def from_file(predictions="said", label="y", classes=None, threshold=None, cues=None, **columns):
        pd.DataFrame({"y": PETS[LABEL], "site": SITE} | columns).to_csv(tmp_path / "t.csv", index=False)
        return audit_file(tmp_path / "t.csv", Layout(label, cues), predictions.split(","), classes, threshold)

    return from_file


def figures(found):
    return found.rows, pytest.approx(found.accuracy)


@pytest.mark.parametrize(
    "name, parts",
    [
        ("part", PART),
        ("Usage", PART),
        ("data_split", np.resize([0, 0, 1, 2], ROWS)),
        ("is_test", PART == "test"),
    ],
)
@pytest.mark.parametrize("cues", [None, ["site"]])
def test_a_split_is_found_by_its_name_or_by_its_cells(run, name, parts, cues):
    found = run(said=PETS[np.where(PART == "train", LABEL, SAID)], cues=cues, **{name: parts})
    assert figures(found) == (300, RIGHT[3::4].mean()) and list(found.cues.index) == ["site"]


@pytest.mark.parametrize(
    "name, cells, cause",
    [
        ("split", ["train", "test", "unused"], "row 4, column 'split': 'unused'"),
        ("split", ["fit", "check"], "'fit' is no part.*--cues"),
        ("partition", [0, 1, 2, 3], "'3' is no part"),
        ("set", ["train", "tset"], "'tset'"),
        ("Usage", ["Training", "PublicTest", "PrivateTest"], "'PublicTest'"),
        ("train", [1, 0], "'train' could mark a part.*--split"),
    ],
)
def test_a_split_that_cannot_be_read_stops_the_audit(run, name, cells, cause):
    with pytest.raises(wcst.InputError, match=cause):
        run(said=PETS[SAID], **{name: np.resize(cells, ROWS)})


def test_a_train_among_vehicles_is_no_split(run):
    found = run(said=PETS[SAID], vehicle=np.resize(["bus", "train"], ROWS), set=np.resize(list("abc"), ROWS))
    assert found.rows == ROWS and set(found.cues.index) == {"site", "vehicle", "set"}


@pytest.mark.parametrize("mark", ["NA", "?", "-1", "unknown", "Unlabeled", "withheld", "None", "nan"])
@pytest.mark.parametrize("predictions", ["predicted", "score", "p_cat,p_dog"])
def test_a_mark_for_a_missing_label_is_no_class(run, mark, predictions):
    known = np.arange(ROWS) % 5 > 0
    outputs = {"predicted": PETS[SAID], "score": SCORE, "p_cat": 1 - SCORE, "p_dog": SCORE}
    found = run(predictions, y=np.where(known, PETS[LABEL], mark), **outputs)
    assert figures(found) == (known.sum(), RIGHT[known].mean()) and repr(mark) in " ".join(found.notes)
    assert list(found.cues.index) == ["site"]


@pytest.mark.parametrize("mark", [-1, -100, 255, 999])
def test_withheld_test_labels_leave_the_validation_rows(run, mark):
    found = run(y=np.where(PART == "test", mark, LABEL), said=SAID, split=PART)
    assert figures(found) == (300, RIGHT[2::4].mean()) and "validation rows were scored" in " ".join(
        found.notes
    )


def test_test_labels_that_are_all_alike_are_doubted(run):
    with pytest.raises(wcst.InputError, match="All 300 test rows have the label '0'"):
        run(y=np.where(PART == "test", 0, LABEL), said=SAID, split=PART)


@pytest.mark.parametrize("classes", [[-1, 1], [-1, 0, 1], ["EU", "NA", "SA"], ["none", "mild", "severe"]])
def test_what_the_model_predicts_is_a_class_however_it_looks(run, classes):
    names = np.array(classes)
    found = run(y=names[TWELVE % len(names)], said=names[MEANT % len(names)])
    assert figures(found) == (ROWS, (TWELVE % len(names) == MEANT % len(names)).mean())


def test_a_wide_digit_is_the_same_class(run):
    assert (
        run(y=np.array(["0", "1", "０", "１"])[LABEL + 2 * (TWELVE == 0)], said=SAID).accuracy == RIGHT.mean()
    )


def test_rows_that_lack_both_values_are_not_right(run):
    known = np.arange(ROWS) % 5 > 0
    found = run(y=np.where(known, PETS[LABEL], "NA"), said=np.where(known, PETS[SAID], "NA"))
    assert figures(found) == (known.sum(), RIGHT[known].mean())


@pytest.mark.parametrize("said", [PLACES, MEANT], ids=["places", "names"])
@pytest.mark.parametrize("as_scores", [False, True])
def test_with_the_classes_listed_numbers_are_read_as_they_fit(run, said, as_scores):
    outputs = (
        {f"p_{place}": (said == place) * 0.89 + 0.01 for place in range(12)} if as_scores else {"said": said}
    )
    found = run(",".join(outputs), classes=AS_TEXT, y=TWELVE, **outputs)
    assert figures(found) == (ROWS, (MEANT == TWELVE).mean())


@pytest.mark.parametrize(
    "label, said, way_out",
    [(TWELVE, PLACES, "--classes 0,1,10,11,2,"), (TWELVE + 1, MEANT, "outputs' numbers.*--classes")],
)
def test_outputs_numbers_are_not_taken_for_classes(run, label, said, way_out):
    with pytest.raises(wcst.InputError, match=way_out):
        run(y=label, said=said)


def test_numbered_columns_go_by_their_numbers_and_not_by_their_places(run):
    names, columns = (
        np.array(list("abcdefghijkl")),
        {f"p{place}": (int(place) == MEANT) * 1.0 for place in AS_TEXT},
    )
    found = run("p*", classes=list(names), y=names[TWELVE], **columns)
    assert found.accuracy == (MEANT == TWELVE).mean()


def test_a_model_out_of_order_is_not_called_a_guesser(run):
    found = run(said=PETS[1 - SAID])
    assert "chance" not in found.headline and "--classes dog,cat" in found.headline
    assert found.status == "undecided"


@pytest.mark.parametrize(
    "column, values, options",
    [
        ("score", SCORE, {}),
        ("p_cat", 1 - SCORE, {}),
        ("score", 1 - SCORE, {"classes": ["dog", "cat"]}),
        ("score", logit(SCORE), {"threshold": 0}),
        ("decile", np.floor(10 * SCORE).astype(int), {"threshold": 5}),
        ("score", [f"{100 * value:.2f}%" for value in SCORE], {}),
        ("score", SAID / 2 + 0.25, {}),
    ],
)
def test_one_column_of_scores_in_any_form(run, column, values, options):
    found = run(column, **options, **{column: values})
    assert figures(found) == (ROWS, RIGHT.mean()) and found.auc > 0.8


def test_a_score_at_the_threshold_is_a_yes(run):
    assert run("score", threshold=0.75, score=SAID / 2 + 0.25).accuracy == RIGHT.mean()


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"said": 1 - SCORE}, "score of the other class.*--classes dog,cat"),
        ({"said": logit(SCORE)}, "no probabilities.*--threshold"),
        ({"said": np.floor(10 * SCORE).astype(int)}, "--threshold"),
        ({"said": PETS[SAID], "threshold": 0.3}, "is no score"),
        ({"said": SCORE, "threshold": np.nan}, "no number"),
        ({"said": np.where(np.arange(ROWS) == 5, "error", SCORE)}, "Row 7.*'error' is no score"),
        ({"said": SCORE, "y": np.resize(["a", "b", "c"], ROWS)}, "a column for each class"),
        ({"said": SCORE, "y": np.resize(["fluid", "air", "fluid|air"], ROWS)}, "several findings"),
        ({"said": 80 * SCORE + 1, "y": 80 * SCORE}, "regression"),
        ({"said": 80 * SCORE + 1, "y": (80 * SCORE).astype(int)}, "regression"),
        ({"said": (80 * SCORE).astype(int) + TWELVE - 6, "y": (80 * SCORE).astype(int)}, "regression"),
        ({"said": TWELVE % 5 + SCORE, "y": TWELVE % 5 + 1}, "regression"),
    ],
)
def test_scores_that_cannot_be_read_are_refused_with_the_cause(run, options, cause):
    with pytest.raises(wcst.InputError, match=cause):
        run(**options)


def test_logits_and_probabilities_give_the_same_audit(run):
    logits = (
        np.random.default_rng(1).normal(size=(ROWS, 12))
        + 3 * np.eye(12)[TWELVE]
        + 5 * (SITE == "north")[:, None]
    )
    first, second = (
        run("s*_out", y=TWELVE, **{f"s{place}_out": values[:, place] for place in range(12)})
        for values in (logits, softmax(logits, axis=1))
    )
    assert first.auc == pytest.approx(second.auc) and first.cues["shift"].tolist() == pytest.approx(
        second.cues["shift"].tolist()
    )


OUTPUTS = {
    **{"p_cat": 1 - SCORE, "dog": SCORE, "resnet_dog": SCORE, "Score": SCORE, "logit_1": logit(SCORE)},
    **{"pred_idx": SAID, "is_dog": SAID == 1, "correct": RIGHT, "loss": -np.log(np.abs(1 - LABEL - SCORE))},
    **{"confidence": 0.5 + 0.2 * RIGHT + SCORE % 0.01 * 30, "pred_v1": PETS[SAID ^ (TWELVE == 0)]},
}


def test_a_column_is_the_models_own_if_its_name_and_its_values_both_say_so(run):
    noise = np.random.default_rng(1).normal(size=ROWS)
    cues = {
        "grass": SAID,
        "dog_collar": SAID,
        "blur_score": SAID + noise / 2,
        "prob_rain": noise,
        "score": TWELVE,
    }
    found = run(said=PETS[SAID], **OUTPUTS, **cues)
    assert set(found.cues.index) == {"site", *cues}
    assert run(said=PETS[SAID], cues=["p_cat"], **OUTPUTS).shortcuts == ["p_cat"]


@pytest.mark.parametrize("name", ["patient_id", "PatientID", "Subject", "video", "owner name", "lesion_uid"])
def test_a_patient_who_repeats_is_taken_as_the_group(run, name):
    columns = {name: np.arange(ROWS) // 30, "study_id": np.arange(ROWS) // 3}
    found, told = run(said=PETS[SAID], **columns), run(said=PETS[SAID], cues=["site"], patient=columns[name])
    assert f"{name!r} was taken as the group" in " ".join(found.notes)
    assert (
        found.cues.equals(told.cues)
        and found.cues["high"].item() > 1.5 * run(said=PETS[SAID]).cues["high"].item()
    )


@pytest.mark.parametrize("name", ["patient_age", "hospital_id", "camera_id", "grid"])
def test_a_site_or_an_age_stays_a_cue(run, name):
    assert name in run(said=PETS[SAID], **{name: np.arange(ROWS) % 30}).cues.index


def test_the_label_under_another_name_is_neither_group_nor_cue(run):
    label = np.arange(ROWS) % 30
    found = run(
        y=np.char.add("c", label.astype(str)), said=np.char.add("c", label.astype(str)), class_id=label
    )
    assert list(found.cues.index) == ["site"] and "group" not in " ".join(found.notes)


def test_each_finding_goes_with_the_column_named_after_it(run):
    air = np.where(np.arange(ROWS) % 10, TWELVE % 2, -1)
    columns = {
        "fluid": np.array(["no", "yes"])[LABEL],
        "air": air,
        "p_air": (SITE == "north") * 0.8 + 0.1,
        "p_fluid": SCORE,
    }
    found = run("p_*", "fluid,air", cues=["site"], **columns)
    assert figures(found.labels["fluid"]) == (ROWS, RIGHT.mean()) and found.labels["air"].rows == 1080
    assert (found.status, found.worst, found.labels["fluid"].shortcuts) == ("shortcut", "air", [])
    assert found.headline.startswith("For air, the model") and set(found.to_dict()["labels"]) == {
        "fluid",
        "air",
    }
    with pytest.raises(wcst.InputError, match="2 labels and 1 columns"):
        run("p_air", "fluid,air", **columns)
    with pytest.raises(wcst.InputError, match="Column 'site' holds north, south"):
        run("p_fluid,p_air", "fluid,site", **columns)


@pytest.mark.parametrize(
    "second, cause", [(SAID, None), (LABEL, r"two columns are named 'said'.*\(column 2\)")]
)
def test_a_doubled_column_is_read_once_unless_its_copies_differ(tmp_path, second, cause):
    pd.DataFrame(np.c_[LABEL, SAID, second], columns=["y", "said", "said"]).to_csv(
        tmp_path / "t.csv", index=False
    )
    if cause is None:
        assert audit_file(tmp_path / "t.csv", Layout("y"), ["said"], None).accuracy == RIGHT.mean()
        return
    with pytest.raises(wcst.InputError, match=cause):
        audit_file(tmp_path / "t.csv", Layout("y"), ["said"], None)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(60))
def test_any_small_table_with_gaps_gives_plain_json_and_text_or_a_refusal(seed):
    random = np.random.default_rng(seed)
    rows, classes = random.choice([3, 12, 80, 600]), random.choice([2, 2, 3, 7])
    label = random.integers(classes, size=rows)
    cues = {
        "level": random.integers(random.integers(1, 6), size=rows),
        "tied": np.where(random.random(rows) < 0.9, label, 0),
        "size": random.normal(size=rows),
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(40, size=rows), "D"),
        "flag": pd.array(random.random(rows) < 0.1, "boolean"),
        "kind": pd.Categorical(random.choice(["a", "b"], rows), ["a", "b", "unused"]),
    }
    logits = random.normal(size=(rows, classes)) + random.choice([0, 3, 30]) * np.eye(classes)[label]
    logits[:, 0] += random.choice([0, 4]) * cues["tied"]
    outputs = [
        {"said": logits.argmax(1)},
        {f"p_{place}": logits[:, place] for place in range(classes)},
        {"score": softmax(logits, axis=1)[:, 1]},
    ][seed % 3]
    table = pd.DataFrame(
        {"y": label, **outputs, **cues, "patient": random.integers(max(rows // 4, 1), size=rows)}
    )
    if seed % 2:
        table["split"] = random.choice(["train", "val", "test"], rows)
    table = table.mask(random.random(table.shape) < random.choice([0, 0.02, 0.3]))
    try:
        found = wcst.audit(table, "y", list(outputs))
    except wcst.InputError:
        assert rows < 80 or (seed % 3 == 2 and classes > 2)
        return
    printed = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert as_text(found).startswith(printed["headline"]) and "nan" not in as_text(found).replace(
        "None", "nan"
    )
    assert all(
        cue["pull"] is None or cue["low"] <= cue["pull"] <= cue["high"] for cue in printed["cues"].values()
    )
