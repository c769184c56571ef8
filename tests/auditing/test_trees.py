"""Folders, pictures and models as people have them: each is read rightly, or refused with the cause."""

import numpy as np
import pandas as pd
import pytest
import torch
from on_files import audited, outcomes
from PIL import Image

from wcst import InputError
from wcst.auditing.inputs.files import ImageFiles
from wcst.auditing.inputs.listing import list_pictures
from wcst.auditing.model.trial import fetch_model
from wcst.auditing.report.sections import stored
from wcst.auditing.settings import Layout
from wcst.networks.loading.spec import ModelSpec

pytestmark = pytest.mark.usefixtures("farm")  # It makes the module farm_nets importable.
_RANDOM = np.random.default_rng(0)


def save(path, level, dtype="uint8", **how):
    path.parent.mkdir(parents=True, exist_ok=True)
    noise = _RANDOM.integers(0, 6, (8, 8, 3) if np.ndim(level) else (8, 8))
    Image.fromarray((noise + level).astype(dtype)).save(path, **how)


def grow(root, *folders, count=6, scale=1, dtype="uint8", ending="png"):
    """Cats are dark, and all else is bright."""
    for folder in folders:
        for number in range(count):
            save(
                root / folder / f"{number}.{ending}", scale * (60 if "cat" in folder.lower() else 190), dtype
            )
    return root


def listed(root, classes=None):
    rows = list_pictures(None, root, Layout(), classes).rows
    return set(zip(rows.get("split", [None] * len(rows)), rows["label"], strict=True))


def run(root, function, table=None, layout=None, classes=None, transform=None, threshold=None):
    listing = list_pictures(table, root, layout or Layout(), classes, bool(transform))
    return outcomes(
        ModelSpec(f"farm_nets:{function}", transform=transform), listing, root, classes, threshold
    )


def both(*parts):
    return [f"{part}/{pet}" for part in parts for pet in ("cat", "dog")]


SPLIT = {(part, pet) for part in ("train", "test") for pet in ("cat", "dog")}


@pytest.mark.parametrize(
    "folders",
    [
        both("Training", "Testing"),
        both("training_set", "test_set"),
        [*both("seg_train", "seg_test"), "seg_pred"],
        both("pets/v2/train", "pets/v2/test"),
        ["cat/train", "cat/test", "dog/train", "dog/test"],
        [*both("train"), "test/Cat", "test/DOG"],
        [*both("train", "test"), "train/unsup", "test/unlabeled", "test/unknown", "extra/images"],
    ],
)
def test_the_parts_and_the_classes_of_a_tree_are_told_apart(tmp_path, folders):
    assert listed(grow(tmp_path, *folders, count=1)) == SPLIT


@pytest.mark.parametrize("unlabelled", ["test", "test/images", "test/0"])
def test_test_pictures_without_labels_leave_the_validation_pictures(tmp_path, unlabelled):
    (outcome,) = run(grow(tmp_path / "photos", *both("train", "val"), unlabelled), "brightness")
    assert (outcome.audit.rows, outcome.audit.accuracy, len(outcome.skipped())) == (12, 1, 6)
    assert "validation rows were scored" in " ".join(outcome.audit.notes)


def test_classes_may_have_subfolders_or_be_called_train(tmp_path):
    assert listed(grow(tmp_path / "a", "bus", "train", "test tube", "unsorted", count=1)) == {
        (None, "test tube"),
        (None, "bus"),
        (None, "train"),
    }
    assert listed(grow(tmp_path / "b", "cat/images", "dog/images", count=1)) == {(None, "cat"), (None, "dog")}
    shared = grow(tmp_path / "c", "cat/day", "cat/night", "dog/day", "dog/night", count=1)
    assert listed(shared, ["cat", "dog"]) == {(None, "cat"), (None, "dog")}


@pytest.mark.parametrize(
    "folders, cause",
    [
        (both("fit", "check"), "check, fit hold the same subfolders"),
        (both("a/train", "a/test", "b/train", "b/test"), "a, b hold the same subfolders"),
        (both("train/a", "test/a", "train/b", "test/b"), "a, b hold the same subfolders"),
        (both("0", "1"), "0, 1 hold the same subfolders"),
        (both("train", "test", "extra"), "'extra' lies beside"),
        (both("train", "other"), "'other' lies beside"),
        ([*both("train", "test"), "test/misc"], "test/misc is named after no class"),
        ([*both("train"), "test/images"], "no held-out rows.*test/images"),
    ],
)
def test_a_tree_that_could_be_misread_is_refused(tmp_path, folders, cause):
    with pytest.raises(InputError, match=cause):
        listed(grow(tmp_path, *folders, count=1))


def test_a_table_without_a_split_takes_it_from_the_folders_or_names_the_odd_one(tmp_path):
    def parts(*folders):
        root = grow(tmp_path / "-".join(folders), *folders, count=2)
        files = [file.relative_to(root) for file in sorted(root.rglob("*.png"))]
        pd.DataFrame({"file": files, "pet": np.resize(["cat", "dog"], len(files))}).to_csv(tmp_path / "t.csv")
        return set(
            list_pictures(tmp_path / "t.csv", root, Layout("pet", [], image_column="file")).rows["split"]
        )

    assert parts("train2017", "val2017") == {"train", "validation"}
    with pytest.raises(InputError, match="'fit' lies beside test"):
        parts("fit", "test")


def test_every_file_of_a_tree_is_scored_or_listed(tmp_path):
    root = grow(tmp_path / "photos", "cat", "dog")
    formats = {
        "a.jfif": "JPEG",
        "b.avif": "AVIF",
        "c.pgm": "PPM",
        "d.tga": "TGA",
        "e": "PNG",
        "f.download": "JPEG",
    }
    for name, kind in formats.items():
        save(root / "cat" / name, 190, format=kind)
    (root / "dog/scan.dcm").write_bytes(bytes(200))
    (outcome,) = run(root, "brightness")
    assert (outcome.audit.rows, outcome.audit.accuracy) == (18, 12 / 18)
    assert outcome.skipped()["source"].tolist() == ["dog/scan.dcm"]
    assert "not a picture that Pillow reads: 1" in " ".join(outcome.audit.notes)


@pytest.mark.parametrize("ending", ["", ".jfif", ".img"])
def test_a_table_finds_pictures_whatever_their_ending(tmp_path, ending):
    for number in range(4):
        save(tmp_path / f"photos/p{number}{ending}", 60 + 130 * (number % 2), format="JPEG")
    names = [str(tmp_path / f"photos/p{number}{ending}") for number in range(4)]
    pd.DataFrame({"file": names, "pet": ["cat", "dog"] * 2}).to_csv(tmp_path / "t.csv", index=False)
    (outcome,) = run(tmp_path / "photos", "brightness", tmp_path / "t.csv", Layout("pet"))
    assert outcome.audit.accuracy == 1 and outcome.predictions()["source"].iloc[0] == f"p0{ending}"


def test_a_tables_numbers_sort_by_value_and_folders_as_text(tmp_path):
    as_text, rows = sorted(map(str, range(12))), []
    for level in range(12):
        for number in range(10):
            save(tmp_path / f"photos/{as_text[level]}/{number}.png", 20 * level + 10)
            rows.append((f"{as_text[level]}/{number}.png", level, as_text[level]))
    pd.DataFrame(rows, columns=["file", "level", "folder"]).to_csv(table := tmp_path / "t.csv", index=False)
    assert run(tmp_path / "photos", "twelve")[0].audit.accuracy == 1
    assert run(tmp_path / "photos", "twelve", table, Layout("level", []))[0].audit.accuracy == 1
    with pytest.raises(InputError, match="--classes 0,1,10,11,2,"):
        run(tmp_path / "photos", "twelve", table, Layout("folder", []))


def test_a_transparent_picture_keeps_the_colours_under_its_alpha(tmp_path):
    root = grow(tmp_path / "photos", "cat", "dog")
    for file in root.glob("*/*.png"):
        (picture := Image.open(file).convert("RGBA")).putalpha(0)
        picture.save(file)
    assert run(root, "brightness")[0].audit.accuracy == 1


@pytest.mark.parametrize(
    "scale, dtype, ending", [(16, "uint16", "png"), (1, "uint16", "tif"), (16, "float32", "tif")]
)
def test_deep_pictures_of_a_range_of_their_own_need_a_transform_which_gets_them_unscaled(
    tmp_path, scale, dtype, ending
):
    root = grow(tmp_path / "photos", "cat", "dog", scale=scale, dtype=dtype, ending=ending)
    with pytest.raises(InputError, match=r"16-bit .* --transform"):
        run(root, "brightness")
    transform = "farm_nets:from_12_bits" if scale == 16 else "farm_nets:from_8_bits"
    assert run(root, "brightness", transform=transform)[0].audit.accuracy == 1


def test_the_full_range_of_sixteen_bits_is_scaled(tmp_path):
    assert (
        run(grow(tmp_path / "photos", "cat", "dog", scale=257, dtype="uint16"), "brightness")[
            0
        ].audit.accuracy
        == 1
    )


@pytest.mark.parametrize("function", ["softmax_and_logits", "named_scores", "sigmoid_and_logit"])
def test_probabilities_beside_the_logits_change_nothing(tmp_path, function):
    root = grow(tmp_path / "photos", "cat", "dog")
    plain, found = (run(root, name)[0].predictions() for name in ("brightness", function))
    pd.testing.assert_frame_equal(found, plain, atol=1e-5)


def test_files_that_pillow_cannot_read_are_named_by_their_kind(tmp_path):
    for pet in ("cat", "dog"):
        (tmp_path / pet).mkdir()
        (tmp_path / pet / "IM0001").write_bytes(bytes(128) + b"DICM")
    with pytest.raises(InputError, match=r"DICOM files\. Convert them"):
        listed(tmp_path)


def test_a_threshold_moves_a_models_answers(tmp_path):
    root = grow(tmp_path / "photos", "cat", "dog")
    (usual,), (strict,) = (run(root, "brightness", threshold=threshold) for threshold in (None, 0.99))
    assert (usual.audit.accuracy, strict.audit.accuracy, strict.audit.auc) == (1, 0.5, 1)
    assert not strict.audit.at_chance


@pytest.fixture
def scans(tmp_path):
    """Red shows fluid and green shows air. A drain turns a picture green too."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(2, size=(400, 3)), columns=["fluid", "air", "drain"])
    for row in table.itertuples():
        save(tmp_path / f"photos/{row.Index}.png", 60 + 130 * np.array([row.fluid, row.air | row.drain, 0]))
    table["file"], table["age"] = [f"{row}.png" for row in table.index], random.normal(50, 9, 400)
    table.assign(fluid=table["fluid"].mask(table.index < 10, -1)).to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "photos", tmp_path / "t.csv"


@pytest.mark.parametrize(
    "function, label, classes",
    [
        ("colours", "fluid,air", None),
        ("colour_chances", "fluid,air", None),
        ("colours", "air,fluid", ["fluid", "air"]),
    ],
)
def test_each_finding_of_a_multi_label_head_is_audited(scans, function, label, classes):
    root, table = scans
    listing = list_pictures(table, root, Layout(label, ["drain"]), classes)
    summary, tables = stored(audited(ModelSpec(f"farm_nets:{function}"), listing, root, classes=classes))
    assert {name: (each["rows"], each["status"]) for name, each in summary["labels"].items()} == {
        "fluid": (390, "clear"),
        "air": (400, "shortcut"),
    }
    assert summary["status"] == "shortcut" and set(tables["slices_summary"]["finding"]) == {"air"}
    assert tables["predictions"]["finding"].value_counts().to_dict() == {"air": 400, "fluid": 390}


def test_one_finding_of_several_can_be_audited_and_a_wrong_order_is_noticed(scans):
    root, table = scans
    (outcome,) = run(root, "colours", table, Layout("fluid", ["drain"]), ["fluid", "air"])
    assert (outcome.audit.rows, outcome.audit.accuracy) == (390, 1)
    with pytest.raises(InputError, match=r"another order.*--classes fluid,air"):
        run(root, "colours", table, Layout("air,fluid", ["drain"]))
    with pytest.raises(InputError, match="regression"):
        run(root, "colours", table, Layout("age"))


def test_a_hugging_face_config_says_what_the_head_is(scans, tmp_path):
    transformers, (root, table) = pytest.importorskip("transformers"), scans
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}

    def fetched(problem, label):
        names = dict(enumerate(["Mass", "Air", "Fluid"]))
        config = transformers.ViTConfig(image_size=16, id2label=names, problem_type=problem, **sizes)
        torch.manual_seed(0)
        for part in (transformers.ViTForImageClassification(config), transformers.ViTImageProcessor(size=16)):
            part.save_pretrained(tmp_path / "tuned")
        images = ImageFiles(list_pictures(table, root, Layout(label, [])), root)
        return fetch_model(ModelSpec(str(tmp_path / "tuned")), images)

    assert fetched("multi_label_classification", "fluid,air").findings == {"fluid": 2, "air": 1}
    assert fetched("multi_label_classification", "air").findings == {"air": 1}
    for problem, cause in (
        ("multi_label_classification", "labels do not name"),
        ("regression", "regression"),
    ):
        with pytest.raises(InputError, match=cause):
            fetched(problem, "drain")
