"""Tables in the formats that image data sets ship with."""

import json

import numpy as np
import pandas as pd
import pytest

from wcst.balance import box_factors
from wcst.errors import InputError
from wcst.spreadsheet import read_table

TABLE = pd.DataFrame(
    {
        "file": ["a.png", "b.png", "c.png"],
        "kind": ["red fox", "café", "owl"],
        "size": [1.25, -2.0, 30.5],
        "n": [1, -1, 1],
    }
)


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name)

    return read


SAVED = {
    "records.json": TABLE.to_json(orient="records", indent=1),
    "columns.json": TABLE.to_json(),
    "lists.json": json.dumps(TABLE.to_dict("list")),
    "wrapped.json": json.dumps({"version": 2, "data": TABLE.to_dict("records")}),
    "metadata.jsonl": TABLE.to_json(orient="records", lines=True) + "\n  \n",
    "lines.txt": TABLE.to_json(orient="records", lines=True),
    "table.parquet": TABLE.set_axis([7, 3, 5]).astype({"kind": "category", "size": np.float32}).to_parquet(),
    "quoted.txt": TABLE.to_csv(sep=" ", index=False),
    "padded.txt": "# pets\r\n" + TABLE.to_string(index=False, col_space=9).replace("\n", " \r\n"),
}


@pytest.mark.parametrize("name", SAVED)
def test_each_format_gives_the_same_table(read, name):
    assert read(name, SAVED[name]).to_dict("list") == TABLE.to_dict("list")


def test_a_list_may_begin_with_its_count_and_leave_its_files_unnamed(read):
    table = read("list.txt", "2\nHat Young \n1.jpg  1 -1\n2.jpg -1  1\n")
    assert table.to_dict("list") == {"column 1": ["1.jpg", "2.jpg"], "Hat": [1, -1], "Young": [-1, 1]}
    assert table.index.tolist() == [3, 4]


def test_a_list_without_a_header_loses_no_row(read):
    assert read("list.txt", "1.jpg 0\n2.jpg 2\n").to_dict("list") == {
        "column 1": ["1.jpg", "2.jpg"],
        "column 2": [0, 2],
    }


def test_one_column_of_two_words_is_no_list(read):
    assert read("t.csv", "kind\nred fox\nbarn owl\n")["kind"].tolist() == ["red fox", "barn owl"]


@pytest.mark.parametrize("name", ["t.json", "t.parquet"])
def test_nested_values_become_columns(read, name):
    records = [
        {"id": "007", "seen": True, "tags": ["a", "b"], "camera": {"iso": 100}},
        {"id": "008", "seen": False},
    ]
    table = read(name, json.dumps(records) if name == "t.json" else pd.DataFrame(records).to_parquet())
    assert table.iloc[0].to_dict() == {"id": "007", "seen": "true", "tags": "a, b", "camera.iso": 100}
    assert table.iloc[1].isna().tolist() == [False, False, True, True]


def test_objects_under_file_names_are_rows(read):
    assert read("t.json", '{"a.png": {"n": 1}, "b.png": {"n": 2}}').to_dict("list") == {
        "key": ["a.png", "b.png"],
        "n": [1, 2],
    }
    assert read("t.json", '{"a.png": "fox", "b.png": "owl"}')["value"].tolist() == ["fox", "owl"]


def test_pictures_inside_parquet_are_left_out_with_a_note(read):
    table = read(
        "t.parquet", pd.DataFrame({"image": [{"bytes": b"\xff", "path": "a.png"}], "n": 1}).to_parquet()
    )
    assert list(table) == ["image.path", "n"] and "image.bytes" in table.attrs["notes"][0]


def coco(category=7):
    images = [{"id": i, "file_name": f"{i}.png", "width": 200, "height": 100} for i in (4, 5, 6)]
    annotations = [
        {"id": 1, "image_id": 5, "category_id": 9, "bbox": [0, 0, 100, 50], "segmentation": [[1, 2]]},
        {"id": 2, "image_id": 5, "category_id": category, "bbox": [0, 0, 20, 10]},
        {"id": 3, "image_id": 4, "category_id": 8},
    ]
    categories = [{"id": 7, "name": "crane"}, {"id": 8, "name": "crane"}, {"id": 9, "name": "fox"}]
    return json.dumps({"images": images, "annotations": annotations, "categories": categories})


def test_coco_gives_a_row_for_each_annotation(read):
    table = read("instances.json", coco())
    assert table["file_name"].tolist() == ["5.png", "5.png", "4.png"]
    assert table["category"].tolist() == ["fox", "crane (7)", "crane (8)"]
    assert box_factors(table)["box_area"].fillna(0).tolist() == [0.25, 0.01, 0]
    assert "1 of the 3 images" in table.attrs["notes"][0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.txt", "a b c\n1 2 3\n1 3\n4 5 6\n", "row 3 has 2 cells"),
        ("t.jsonl", '{"a": 1}\n{"a": }\n', "line 2 is not valid JSON"),
        ("t.json", '[{"a": 1}, 2]', "row 2 is no object"),
        ("t.json", "[]", "is empty"),
        ("t.json", "{}", "is empty"),
        ("t.json", '{"train": [{"a": 1}], "test": [{"a": 2}]}', "several tables: train, test"),
        ("t.json", '{"a": [1, 2], "b": [1]}', "no columns of one length"),
        pytest.param("t.json", "[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("t.json", coco(category=3), "annotation 2: the key or id '3'", id="coco"),
        pytest.param("t.parquet", SAVED["table.parquet"][:-20], "damaged", id="parquet"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)
