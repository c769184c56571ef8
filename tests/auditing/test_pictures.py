"""From pictures and a model to predictions, slices and remedies, on a shortcut that is planted."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import safetensors.torch
import torch
from on_files import audited, outcomes

from wcst import InputError
from wcst.auditing.inputs.files import ImageFiles
from wcst.auditing.inputs.listing import list_pictures
from wcst.auditing.model.batches import decoding_threads
from wcst.auditing.model.classifier import Classifier
from wcst.auditing.remedies.choice import compare_remedies
from wcst.auditing.remedies.fine_tuning import group_dro
from wcst.auditing.remedies.targets import remedy_rows
from wcst.auditing.settings import REMEDIES, Layout, RemedySettings, SliceSettings
from wcst.auditing.slices import find_slices
from wcst.networks.loading.spec import ModelSpec

LAYOUT = Layout("species", split="part")


def saved(farm, tmp_path, function="linear", state=None):
    torch.save(state or safetensors.torch.load_file(farm / "weights.safetensors"), tmp_path / "weights.pt")
    return ModelSpec(f"farm_nets:{function}", str(tmp_path / "weights.pt"))


def listed(farm, cues=None):
    return list_pictures(farm / "table.csv", farm / "photos", replace(LAYOUT, cues=cues))


def examined(farm, tmp_path, listing=None, function="linear", state=None, classes=None, photos=None):
    photos = photos or farm / "photos"
    listing = listing or list_pictures(farm / "table.csv", photos, LAYOUT)
    return outcomes(saved(farm, tmp_path, function, state), listing, photos, classes)[0]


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


def test_a_cue_may_have_the_name_of_a_listings_own_column(farm, tmp_path):
    table = pd.read_csv(farm / "table.csv").assign(group=np.resize([1.5, np.nan], 720))
    table.to_csv(tmp_path / "table.csv", index=False)
    assert list_pictures(tmp_path / "table.csv", farm / "photos", LAYOUT).cues == ["mark", "group (column)"]


def test_the_models_mistakes_are_the_groups_that_the_mark_hurts(farm, tmp_path):
    outcome = examined(farm, tmp_path)
    assert (outcome.wrong == hurt(farm)).all()
    assert (outcome.audit.rows, outcome.audit.cues.loc["mark", "pull"]) == (240, 1)
    assert outcome.predictions()["source"].tolist() == pd.read_csv(farm / "table.csv")["name"].tolist()


def test_swapped_outputs_stop_the_audit_with_the_order_that_fits(farm, tmp_path):
    state = __import__("farm_nets").state(swapped=True)
    with pytest.raises(InputError, match=r"another order than cat, dog .*--classes dog,cat"):
        examined(farm, tmp_path, state=state)
    assert (examined(farm, tmp_path, state=state, classes=["dog", "cat"]).wrong == hurt(farm)).all()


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
    found = audited(saved(farm, tmp_path), list_pictures(farm / "table.csv", photos, LAYOUT), photos)
    assert sorted(found.examined.skipped["source"]) == ["480.png", "482.png"]
    assert found.rows == 237 and found.examined.copy_pairs.to_numpy().tolist() == [["484.png", "0.png", True]]


def test_a_wrong_label_is_the_first_suspect_though_a_shortcut_makes_surer_mistakes(farm, tmp_path):
    listing = list_pictures(farm / "table.csv", farm / "photos", LAYOUT)
    rows = listing.rows.assign(batch=np.where(hurt(farm), "odd", "usual"))
    rows.loc[row := np.flatnonzero(~hurt(farm) & (rows["label"] == "cat"))[-1], "label"] = "dog"
    outcome = examined(farm, tmp_path, replace(listing, rows=rows, cues=["batch"]))
    assert outcome.suspect_labels()["source"].iloc[0] == rows.loc[row, "source"]


def test_pictures_are_read_only_a_few_ahead(farm):
    used = []
    next(ImageFiles(listed(farm), farm / "photos").scan(lambda row, _: used.append(row) or 1, threads=2))
    assert len(used) < 20


def test_pictures_for_another_device_than_the_cpu_are_decoded_on_several_threads():
    on_cpu, elsewhere = (Classifier(torch.nn.Linear(1, 1, device=each), None, {}) for each in ("cpu", "meta"))
    assert decoding_threads(on_cpu) == torch.get_num_threads() and decoding_threads(elsewhere) >= 2


def test_slices_find_the_mark_when_no_column_names_it(farm, tmp_path):
    found = audited(saved(farm, tmp_path), listed(farm, []), farm / "photos")
    first = found.examined.tables["slices"].query("rank <= 25")["source"].str.removesuffix(".png").astype(int)
    assert len(first) == 50 and hurt(farm)[first].all()
    differs = found.slices.set_index("class")["differs"]
    assert "more red" in differs["cat"] and "less red" in differs["dog"]
    assert "on a slice of" in found.headline and found.status == "suspect"
    assert replace(found, slices=None).status == "undecided"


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
def test_a_remedy_lifts_the_worst_group(farm, tmp_path, remedy, function, cues):
    state = __import__("farm_nets").state()
    state = {name: value[1:] for name, value in state.items()} if function == "one_score" else state
    spec, settings = saved(farm, tmp_path, function, state), RemedySettings(learning_rate=0.3)
    found = audited(spec, listed(farm, cues), farm / "photos", tried=[remedy], remedies=settings)
    table = found.mending.remedies.set_index("remedy")
    assert table.loc["none", "worst_group"] < 0.1 and table.loc[remedy, "worst_group"] > 0.9
    assert table["chosen"].tolist() == [False, True] and table["test_rows"].tolist() == [240, 240]


def test_edited_pictures_mend_a_mark_to_which_no_split_has_a_counterexample(farm, tmp_path):
    whole, tunes = listed(farm, []), []
    listing = replace(whole, rows=whole.rows[~hurt(farm)].reset_index(drop=True))
    settings = RemedySettings(edited_pictures=800, learning_rate=0.1)

    def note_tuning(module, _):
        if isinstance(module, torch.nn.Linear):
            tunes.append(torch.backends.cudnn.benchmark)

    with torch.nn.modules.module.register_module_forward_pre_hook(note_tuning):
        found = audited(
            saved(farm, tmp_path), listing, farm / "photos", ["window"], ["edited"], remedies=settings
        )
    assert tunes and not any(tunes), "cuDNN would tune itself anew for each size of image"
    assert found.accuracy == 1 and found.edits["box"].item()[:2] == [0, 0]
    assert found.mending.edits_after["box"].item() != str(found.edits["box"].item())
    assert examined(farm, tmp_path, whole, state=found.mended).wrong[hurt(farm)].mean() < 0.1


def test_a_model_without_a_linear_head_is_told_why_it_was_not_refitted(farm, tmp_path):
    state = __import__("farm_nets").state()
    state = {"1.weight": state["2.weight"].view(2, 3, 4, 4), "1.bias": state["2.bias"]}
    found = audited(
        saved(farm, tmp_path, "headless", state), listed(farm), farm / "photos", tried=["last_layer"]
    )
    assert "linear layer" in found.mending.remedies["not_tried"].iloc[1] and found.mended is None


def test_without_validation_rows_half_of_the_patients_are_kept_for_the_test(farm, tmp_path):
    listing = list_pictures(farm / "table.csv", farm / "photos", LAYOUT)
    rows = listing.rows.replace({"split": {"validation": "test"}}).assign(group=np.arange(720) // 4)
    roles = remedy_rows(examined(farm, tmp_path, replace(listing, rows=rows)), [], SliceSettings())
    assert roles["role"].value_counts().to_dict() == {"fit": 360, "test": 240, "choose": 120}
    assert roles.groupby("unit")["role"].nunique().max() == 1


def test_group_dro_weighs_each_group_by_the_exponential_of_its_summed_loss():
    logits, labels = torch.tensor([[0.0, 0], [0, 0], [0, 2]]), torch.zeros(3, dtype=torch.long)
    loss, means = group_dro(torch.tensor([0, 0, 1]), step=0.5), np.log([2, 1 + np.e**2])
    for steps in (1, 2):
        expected = np.average(means, weights=np.exp(0.5 * steps * means))
        assert loss(logits, labels, torch.arange(3)).item() == pytest.approx(expected)


def test_a_bystander_in_a_weak_class_does_not_take_the_slices_place(farm, tmp_path):
    listing = list_pictures(farm / "table.csv", farm / "photos", LAYOUT)
    # Without the cats that the mark hurts, only the dogs fail, and so every group of dogs is weak.
    unseen = listing.rows["split"].mask(hurt(farm) & (listing.rows["label"] == "cat"), "train")
    rows = listing.rows.assign(split=unseen, day=np.arange(720) // 2 % 2)
    outcome = examined(farm, tmp_path, replace(listing, rows=rows, cues=["day"]))
    assert (outcome.audit.groups.query("`class` == 'dog'")["accuracy"] < 0.6).all()
    is_marked = (listing.rows["mark"] != "no").to_numpy(float)[:, None]
    groups = remedy_rows(outcome, [is_marked], SliceSettings())["group"]
    assert set(groups) == {"cat", "dog, in its slice", "dog, outside its slice"}


def test_a_sound_model_is_left_as_it_came(farm, tmp_path):
    state = __import__("farm_nets").state()
    state["2.weight"][:, 0] = 0
    outcome = examined(farm, tmp_path, state=state)
    rows = remedy_rows(outcome, [], SliceSettings())
    assert outcome.audit.accuracy == 1 and set(rows["group"]) == {"cat", "dog"}
    equal = rows.assign(remedy="last_layer", not_tried=None)
    assert compare_remedies(rows, [equal])["chosen"].tolist() == [True, False]
    found = audited(saved(farm, tmp_path, state=state), listed(farm), farm / "photos", tried=REMEDIES)
    assert found.status == "clear" and found.mending.remedies["remedy"].tolist() == ["none"]
