"""A table and a folder of pictures, as a data set."""

import numpy as np
from PIL import Image

from wcst.data.dataset import Dataset
from wcst.data.own import TableLayout, pictures_read, prepare_table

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
