"""From pictures and a model to predictions, slices and remedies, on a shortcut that is planted."""

import copy
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import safetensors.torch
import torch

from wcst import InputError
from wcst.auditing.pictures.choice import compare_remedies
from wcst.auditing.pictures.classifier import Classifier
from wcst.auditing.pictures.edits.search import Found
from wcst.auditing.pictures.edits.tables import edit_table, edits_named, try_edits
from wcst.auditing.pictures.fetch import fetch_model
from wcst.auditing.pictures.gallery import file_gallery
from wcst.auditing.pictures.listing import Listing, list_pictures
from wcst.auditing.pictures.looks import VIEWS, write_looks
from wcst.auditing.pictures.mending import choose_and_check
from wcst.auditing.pictures.outcome import read_outcomes
from wcst.auditing.pictures.predict import decoding_threads, write_outputs
from wcst.auditing.pictures.remedies import group_dro, try_remedy
from wcst.auditing.pictures.slices import find_slices
from wcst.auditing.pictures.stream import open_rows, read_pictures
from wcst.auditing.pictures.tables import slice_summary
from wcst.auditing.pictures.targets import remedy_rows
from wcst.auditing.settings import Layout, RemedySettings, SliceSettings
from wcst.networks.loading.spec import ModelSpec

LAYOUT = Layout("species", split="part")
NO_EDITS = edit_table(Found(), [])


def examined(farm, tmp_path, listing=None, function="linear", state=None, classes=None, photos=None):
    photos, weights = photos or farm / "photos", tmp_path / "weights.pt"
    listing = listing or list_pictures(farm / "table.csv", photos, LAYOUT)
    torch.save(state or safetensors.torch.load_file(farm / "weights.safetensors"), weights)
    classifier = fetch_model(ModelSpec(f"farm_nets:{function}", str(weights)), listing.rows, photos, classes)
    write_outputs(tmp_path / "outputs.h5", classifier, listing.rows, photos)
    return classifier, read_outcomes(listing, tmp_path / "outputs.h5")[0]


@pytest.fixture(scope="module")
def looks(farm):
    write_looks(
        farm / "looks.h5",
        list_pictures(farm / "table.csv", farm / "photos", LAYOUT).rows["file"],
        farm / "photos",
    )
    with open_rows(farm / "looks.h5") as file:
        yield file


def hurt(farm):
    table = pd.read_csv(farm / "table.csv")
    return ((table["mark"] == "no") == (table["species"] == "dog")).to_numpy()


def test_a_tree_gives_the_labels_and_the_split_with_or_without_a_table(farm, tmp_path):
    columns, named = ["file", "label", "split"], list_pictures(farm / "table.csv", farm / "photos", LAYOUT)
    assert named.cues == ["mark"]
    for table, layout in ((None, Layout()), (farm / "table.csv", Layout(cues=["mark"]))):
        rows = list_pictures(table, farm / "photos", layout).rows
        assert sorted(rows[columns].to_numpy().tolist()) == sorted(named.rows[columns].to_numpy().tolist())
    assert "split" not in list_pictures(None, farm / "photos/test", Layout()).rows
    shutil.copytree(farm / "photos/train", tmp_path / "only/train")
    with pytest.raises(InputError, match="no held-out rows"):
        list_pictures(None, tmp_path / "only", Layout())


def test_a_listing_is_read_back_as_it_was(farm, tmp_path):
    table = pd.read_csv(farm / "table.csv").assign(
        species=np.resize(["01", "1.10", "=1"], 720),
        group=np.resize([1.5, np.nan], 720),
        day=pd.date_range("2024-01-01", periods=720),
    )
    table.to_csv(tmp_path / "table.csv", index=False)
    listing = list_pictures(tmp_path / "table.csv", farm / "photos", LAYOUT)
    listing.write(*(paths := (tmp_path / "a.csv", tmp_path / "b.csv", tmp_path / "a.json")))
    assert listing.cues == ["mark", "group (column)", "day"]
    pd.testing.assert_frame_equal(Listing.read(*paths).rows, listing.rows, check_dtype=False, check_like=True)


def test_the_models_mistakes_are_the_groups_that_the_mark_hurts(farm, tmp_path):
    _, outcome = examined(farm, tmp_path)
    assert (outcome.wrong == hurt(farm)).all()
    assert (outcome.audit.rows, outcome.audit.cues.loc["mark", "pull"]) == (240, 1)
    assert outcome.predictions()["source"].tolist() == pd.read_csv(farm / "table.csv")["name"].tolist()


def test_swapped_outputs_stop_the_audit_with_the_order_that_fits(farm, tmp_path):
    state = __import__("farm_nets").state(swapped=True)
    with pytest.raises(InputError, match=r"another order than cat, dog .*--classes dog,cat"):
        examined(farm, tmp_path, state=state)
    assert (examined(farm, tmp_path, state=state, classes=["dog", "cat"])[1].wrong == hurt(farm)).all()


def test_a_model_of_one_size_is_pointed_to_the_option(farm, tmp_path):
    with pytest.raises(InputError, match="--size"):
        examined(
            farm, tmp_path, function="fixed_size", state=__import__("farm_nets").fixed_size(2).state_dict()
        )


def test_broken_files_are_listed_and_copies_of_training_pictures_are_not_held_out(farm, tmp_path):
    photos = shutil.copytree(farm / "photos", tmp_path / "photos")
    (photos / "test/cat/480.png").write_bytes(b"broken")
    (photos / "test/cat/482.png").unlink()
    shutil.copy(photos / "train/cat/0.png", photos / "test/cat/484.png")
    _, outcome = examined(farm, tmp_path, photos=photos)
    assert sorted(outcome.skipped()["source"]) == ["480.png", "482.png"]
    assert outcome.audit.rows == 237 and "training pictures: 1 row" in " ".join(outcome.audit.notes)


def test_a_wrong_label_is_the_first_suspect_though_a_shortcut_makes_surer_mistakes(farm, tmp_path):
    listing = list_pictures(farm / "table.csv", farm / "photos", LAYOUT)
    rows = listing.rows.assign(batch=np.where(hurt(farm), "odd", "usual"))
    rows.loc[row := np.flatnonzero(~hurt(farm) & (rows["label"] == "cat"))[-1], "label"] = "dog"
    _, outcome = examined(farm, tmp_path, replace(listing, rows=rows, cues=["batch"]))
    assert outcome.suspect_labels()["source"].iloc[0] == rows.loc[row, "source"]


def test_pictures_are_read_only_a_few_ahead(farm):
    used = []
    next(read_pictures(["train/cat/0.png"] * 1000, farm / "photos", used.append, threads=2))
    assert len(used) < 20


def test_pictures_for_another_device_than_the_cpu_are_decoded_on_several_threads():
    on_cpu, elsewhere = (Classifier(torch.nn.Linear(1, 1, device=each), None, {}) for each in ("cpu", "meta"))
    assert decoding_threads(on_cpu) == torch.get_num_threads() and decoding_threads(elsewhere) >= 2


def test_slices_find_the_mark_when_no_column_names_it(farm, tmp_path, looks):
    listing = list_pictures(farm / "table.csv", farm / "photos", replace(LAYOUT, cues=[]))
    _, outcome = examined(farm, tmp_path, listing)
    slices = find_slices([looks[name] for name in VIEWS], outcome.labels.codes, outcome.wrong, outcome.unseen)
    assert len(slices) == 2 and all(hurt(farm)[found.ranked[:25]].all() for found in slices)
    table = slice_summary(outcome, dict(enumerate(slices)), looks["factors"][:], {}).set_index("class")
    assert "more red" in table.loc["cat", "differs"] and "less red" in table.loc["dog", "differs"]
    found = replace(outcome.audit, slices=table.reset_index())
    assert "on a slice of" in found.headline and (outcome.audit.status, found.status) == (
        "undecided",
        "suspect",
    )


@pytest.mark.parametrize("per_unit", [1, 10])
def test_mistakes_that_nothing_explains_seldom_make_a_slice(per_unit):
    """The near copies of one unit must not vouch for each other."""
    random, units, alarms = np.random.default_rng(0), np.arange(400) // per_unit, 0
    for _ in range(25):
        view, wrong = random.normal(size=(400, 20))[units], (random.random(400) < 0.3)[units]
        alarms += len(find_slices([view], np.zeros(400, int), wrong, np.ones(400, bool), units))
    assert alarms <= 1


@pytest.mark.parametrize(
    "remedy, function, cues",
    [
        ("last_layer", "linear", None),
        ("last_layer", "linear", []),
        ("last_layer", "softmax", None),
        ("last_layer", "one_score", None),
        ("balanced", "one_score", None),
        ("group_dro", "softmax", None),
    ],
)
def test_a_remedy_lifts_the_worst_group(farm, tmp_path, looks, remedy, function, cues):
    state = __import__("farm_nets").state()
    state = {name: value[1:] for name, value in state.items()} if function == "one_score" else state
    listing = list_pictures(farm / "table.csv", farm / "photos", replace(LAYOUT, cues=cues))
    classifier, outcome = examined(farm, tmp_path, listing, function, state)
    rows = remedy_rows(outcome, [looks[name] for name in VIEWS], SliceSettings())
    assert (listing.rows["split"][rows["row"]] == "test").tolist() == (rows["role"] == "test").tolist()
    with open_rows(tmp_path / "outputs.h5") as outputs:
        settings = RemedySettings(learning_rate=0.3)
        tried = try_remedy(
            remedy,
            classifier,
            rows,
            file_gallery(listing.rows, farm / "photos"),
            NO_EDITS,
            outputs["features"],
            outcome.about["head"],
            settings,
        )
    table = compare_remedies(rows, [tried]).set_index("remedy")
    assert table.loc["none", "worst_group"] < 0.1 and table.loc[remedy, "worst_group"] > 0.9
    assert table["chosen"].tolist() == [False, True]


def test_edited_pictures_mend_a_mark_to_which_no_split_has_a_counterexample(farm, tmp_path):
    whole = list_pictures(farm / "table.csv", farm / "photos", replace(LAYOUT, cues=[]))
    listing = replace(whole, rows=whole.rows[~hurt(farm)].reset_index(drop=True))
    gallery, kinds = file_gallery(listing.rows, farm / "photos"), edits_named(["window"])
    classifier, outcome = examined(farm, tmp_path, listing)
    models = {"none": classifier, "edited": copy.deepcopy(classifier)}
    edits = try_edits(classifier, gallery, [outcome], [[]], kinds)["edits"]
    rows = remedy_rows(outcome, [], SliceSettings(), edits)
    settings = RemedySettings(edited_pictures=800, learning_rate=0.1)
    tunes = []
    models["edited"].module.register_forward_hook(lambda *_: tunes.append(torch.backends.cudnn.benchmark))
    tried = [try_remedy("edited", models["edited"], rows, gallery, edits, None, None, settings)]
    assert not any(tunes), "cuDNN would tune itself anew for each size of picture"
    remedies, after = choose_and_check(rows, tried, models.get, gallery, kinds, edits)
    assert outcome.audit.accuracy == 1 and remedies.loc[remedies["helped"], "remedy"].tolist() == ["edited"]
    assert edits["box"].item().startswith("[0.0, 0.0, ") and after["box"].item() != edits["box"].item()
    write_outputs(tmp_path / "mended.h5", models["edited"], whole.rows, farm / "photos")
    assert read_outcomes(whole, tmp_path / "mended.h5")[0].wrong[hurt(farm)].mean() < 0.1


def test_a_model_without_a_linear_head_is_told_why_it_was_not_refitted(farm, tmp_path, looks):
    state = __import__("farm_nets").state()
    state = {"1.weight": state["2.weight"].view(2, 3, 4, 4), "1.bias": state["2.bias"]}
    classifier, outcome = examined(farm, tmp_path, function="headless", state=state)
    rows = remedy_rows(outcome, [], SliceSettings())
    tried = try_remedy(
        "last_layer", classifier, rows, None, NO_EDITS, None, outcome.about["head"], RemedySettings()
    )
    assert "linear layer" in compare_remedies(rows, [tried])["not_tried"].iloc[1]


def test_without_validation_rows_half_of_the_patients_are_kept_for_the_test(farm, tmp_path):
    listing = list_pictures(farm / "table.csv", farm / "photos", LAYOUT)
    rows = listing.rows.replace({"split": {"validation": "test"}}).assign(group=np.arange(720) // 4)
    roles = remedy_rows(examined(farm, tmp_path, replace(listing, rows=rows))[1], [], SliceSettings())
    assert roles["role"].value_counts().to_dict() == {"fit": 360, "test": 240, "choose": 120}
    assert roles.groupby("unit")["role"].nunique().max() == 1


def test_group_dro_weighs_each_group_by_the_exponential_of_its_summed_loss():
    logits, labels = torch.tensor([[0.0, 0], [0, 0], [0, 2]]), torch.zeros(3, dtype=torch.long)
    loss, means = group_dro(torch.tensor([0, 0, 1]), step=0.5), np.log([2, 1 + np.e**2])
    for steps in (1, 2):
        expected = np.average(means, weights=np.exp(0.5 * steps * means))
        assert loss(logits, labels, torch.arange(3)).item() == pytest.approx(expected)


def test_a_bystander_in_a_weak_class_does_not_take_the_slices_place(farm, tmp_path, looks):
    listing = list_pictures(farm / "table.csv", farm / "photos", LAYOUT)
    # Without the cats that the mark hurts, only the dogs fail, and so every group of dogs is weak.
    unseen = listing.rows["split"].mask(hurt(farm) & (listing.rows["label"] == "cat"), "train")
    rows = listing.rows.assign(split=unseen, day=np.arange(720) // 2 % 2)
    _, outcome = examined(farm, tmp_path, replace(listing, rows=rows, cues=["day"]))
    assert (outcome.audit.groups.query("`class` == 'dog'")["accuracy"] < 0.6).all()
    groups = remedy_rows(outcome, [looks[name] for name in VIEWS], SliceSettings())["group"]
    assert set(groups) == {"cat", "dog, in its slice", "dog, outside its slice"}


def test_a_sound_model_is_left_as_it_came(farm, tmp_path, looks):
    state = __import__("farm_nets").state()
    state["2.weight"][:, 0] = 0
    _, outcome = examined(farm, tmp_path, state=state)
    rows = remedy_rows(outcome, [looks[name] for name in VIEWS], SliceSettings())
    assert outcome.audit.accuracy == 1 and set(rows["group"]) == {"cat", "dog"}
    equal = rows.assign(remedy="last_layer", not_tried=None)
    assert compare_remedies(rows, [equal])["chosen"].tolist() == [True, False]
