"""Images and labels in an HDF5 or npz file."""

import tracemalloc

import h5py
import numpy as np
import pytest

import wcst
from wcst.data import arrays
from wcst.data.arrays import ArrayFile, prepare_arrays
from wcst.data.own import TableLayout

GREYS = np.random.default_rng(0).integers(256, size=(12, 8, 8), dtype=np.uint8)
COLORS = GREYS[..., None].repeat(3, 3)
LABELS = np.arange(12) % 3


def saved(path, **held):
    if path.suffix == ".npz":
        np.savez_compressed(path, **held)
    else:
        with h5py.File(path, "w") as file:
            file.update(held)
    return path


@pytest.mark.parametrize("name", ["set.npz", "set.h5"])
@pytest.mark.parametrize(
    "images", [COLORS, GREYS, GREYS[:, None], np.ascontiguousarray(np.moveaxis(COLORS, 3, 1))]
)
def test_every_layout_gives_the_same_data_set(tmp_path, monkeypatch, name, images):
    monkeypatch.setattr(arrays, "_BYTES_AT_ONCE", 500)
    prepare_arrays(
        saved(tmp_path / name, x=images, y=LABELS[:, None]), TableLayout({"kind": "y"}), tmp_path, 8
    )
    data = wcst.Dataset.open(tmp_path)
    assert (data.images.read(data.table["row"].to_numpy()) == COLORS).all()
    assert data.table["kind"].astype(int).tolist() == LABELS.tolist() and data.table["source"][11] == "x[11]"


@pytest.mark.parametrize("form", ["{part}_{what}", "{what}_{part}", "{part}/{what}"])
def test_the_parts_of_a_split_are_known_by_their_names(tmp_path, form):
    held = {
        form.format(part=part, what=what): values[start : start + 4]
        for start, part in ((0, "train"), (4, "val"), (8, "test"))
        for what, values in (("images", GREYS), ("labels", np.stack([np.arange(12), LABELS / 2], 1)))
    }
    table = ArrayFile(saved(tmp_path / "set.h5", **held)).table().parse().sort_values("labels_0")
    assert list(table) == ["image", "labels_0", "labels_1", "split"] and table["labels_1"].max() == 1
    assert table["split"].tolist() == ["train"] * 4 + ["validation"] * 4 + ["test"] * 4


def test_a_file_is_not_loaded_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(arrays, "_BYTES_AT_ONCE", 1 << 18)
    file = ArrayFile(
        saved(tmp_path / "set.npz", images=np.full((1000, 64, 64, 3), 9, np.uint8), labels=np.arange(1000))
    )
    tracemalloc.start()
    count, peak = sum(1 for _ in file.images()), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 1000 and peak < 3 << 20


@pytest.mark.parametrize(
    "held, cause",
    [
        ({"x": COLORS / 255, "y": LABELS}, "uint8"),
        ({"x": np.zeros((12, 8, 8, 8), np.uint8), "y": LABELS}, "N×H×W×3"),
        ({"x": GREYS // 128, "y": LABELS}, "look black"),
        ({"x": GREYS, "masks": GREYS, "y": LABELS}, "--image-column"),
        ({"x": GREYS, "y": LABELS[:5]}, "a label for each of the 12"),
        ({"x": GREYS, "y": LABELS.astype(object)}, "a label for each of the 12"),
        ({"x": np.asfortranarray(GREYS), "y": LABELS}, "Fortran"),
    ],
)
def test_arrays_that_cannot_be_used_are_told_why(tmp_path, held, cause):
    with pytest.raises(wcst.InputError, match=cause):
        prepare_arrays(saved(tmp_path / "set.npz", **held), TableLayout({"y": "y"}), tmp_path, 8)


@pytest.mark.parametrize("name", ["set.npz", "set.h5"])
def test_a_file_that_is_cut_short_is_named(tmp_path, name):
    path = saved(tmp_path / name, x=COLORS, y=LABELS)
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(wcst.InputError, match=f"{name} is no whole"):
        ArrayFile(path).table()
