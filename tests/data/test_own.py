"""A table and a folder of pictures, as a data set."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from wcst.data.dataset import Dataset
from wcst.data.own import TableLayout, pictures_read, prepare_table
from wcst.data.splits.cells import sort_into_cells
from wcst.data.splits.make import draw_split, make_split
from wcst.data.splits.settings import CueRule, SplitSettings
from wcst.errors import InputError

LAYOUT = TableLayout({"kind": "kind", "place": "place"})


def draw(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.random.default_rng(seed).integers(0, 255, (8, 8, 3), dtype="uint8")).save(path, "PNG")


def test_the_pictures_read_are_those_of_the_data_set(tmp_path):
    images = tmp_path / "images"
    names = ["a.png", "B.PNG", ".hidden.png", "scan.dat", "linked/c.png", "again/c.png"]
    for seed, name in enumerate([*names[:4], "../elsewhere/c.png", "unlisted.png", "unlabelled.png"]):
        draw(images / name, seed)
    for link in ("linked", "again"):
        (images / link).symlink_to(tmp_path / "elsewhere")
    rows = [f"{name.lower()},x,y" for name in [*names, "absent.png"]]
    (table := tmp_path / "t.csv").write_text("\n".join(["file,kind,place", *rows, "unlabelled.png,,y"]))

    prepare_table(table, images, LAYOUT, tmp_path / "out", 8)
    assert list(Dataset.open(tmp_path / "out").table["source"]) == names
    assert pictures_read(table, images, LAYOUT) == {name: images / name for name in names}


def test_the_named_encoding_is_used(tmp_path):
    draw(tmp_path / "a.png", 0)
    (table := tmp_path / "t.csv").write_text("file,kind,place\na.png,kočka,y\n", encoding="cp1250")
    prepare_table(table, tmp_path, TableLayout(LAYOUT.cues, encoding="cp1250"), tmp_path / "out", 8)
    assert list(Dataset.open(tmp_path / "out").table["kind"]) == ["kočka"]


def prepared(folder, lines, layout=LAYOUT, line_end="\n"):
    for seed in range(len(lines)):
        draw(folder / f"{seed}.png", seed)
    (folder / "t.csv").write_bytes(line_end.join(lines).encode())
    prepare_table(folder / "t.csv", folder, layout, folder / "out", 8)
    return Dataset.open(folder / "out")


def test_other_line_ends_give_the_same_bytes(tmp_path):
    lines = ["file,kind,place,note", '0.png,a,1.5,"two', 'lines"', "", "1.png,b,2,", "gone.png,a,1,", ""]
    found = set()
    for place, line_end in enumerate(["\n", "\r\n", "\r"]):
        prepared(tmp_path / str(place), lines, line_end=line_end)
        found.add(tuple(file.read_bytes() for file in sorted((tmp_path / f"{place}/out").iterdir())))
    assert len(found) == 1


def test_a_cue_keeps_its_spelling_unless_it_is_cut_into_intervals(tmp_path):
    lines = ["file,kind,place", "0.png,1.10,2024-01-01", "1.png,1.1,2025-01-01"]
    table = prepared(tmp_path, lines).table
    assert table[["kind", "place"]].to_numpy().tolist() == [["1.10", "2024-01-01"], ["1.1", "2025-01-01"]]
    table = prepared(tmp_path, lines, replace(LAYOUT, ordered={"kind": True, "place": True})).table
    assert table[["kind", "place"]].to_numpy().tolist() == [[1.1, 2024], [1.1, 2025]]


def test_a_study_finds_a_value_however_it_was_typed(tmp_path):
    lines = [
        "file,kind,place",
        *(f"{i}.png,{['0.50', '1.00'][i % 2]},{'aé'[i // 2 % 2]} b" for i in range(8)),
    ]
    rules = {"kind": CueRule(values=[1, 0.5]), "place": CueRule(values=["e\u0301 b", "a\u00a0b"])}
    split = make_split(
        prepared(tmp_path, lines), ["kind", "place"], SplitSettings(min_per_cell=0), rules=rules
    )
    assert split.class_names == {"kind": ["1.00", "0.50"], "place": ["é b", "a b"]}


def test_the_users_split_decides_the_pools_and_nothing_near_training_is_tested(tmp_path):
    parts = ["train"] * 8 + ["val"] * 4 + ["test"] * 8
    rows = [f"{i}.png,{i % 2},{i // 2 % 2},{part},p{i % 19}" for i, part in enumerate(parts)]
    lines = ["file,kind,place,fold,patient", *rows, "1.png,1,0,test,other", "20.png,0,0,,p20"]
    dataset = prepared(tmp_path, lines, replace(LAYOUT, split="fold", group="patient"))
    assert dataset.cues == ["kind", "place"] and len(dataset.training_rows) == 8
    assert "no part of the split" in (tmp_path / "out/skipped.csv").read_text()

    settings = SplitSettings(min_per_cell=1)
    cells = sort_into_cells(dataset, dataset.cues, {}, None, settings)
    split = draw_split(dataset, cells, settings)
    assert set(split.rows("full")["source"]) == {f"{i}.png" for i in range(8)}
    assert set(split.rows("test")["source"]) == {f"{i}.png" for i in range(12, 19)}
    assert (cells.left_out["kept for validation"], cells.left_out["its group is trained on"]) == (4, 1)


def test_a_split_that_holds_nothing_out_is_refused(tmp_path):
    with pytest.raises(InputError, match="rows to test on"):
        prepared(tmp_path, ["file,kind,place,fold", "0.png,a,b,train"], replace(LAYOUT, split="fold"))
