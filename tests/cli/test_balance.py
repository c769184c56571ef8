import json

import numpy as np
import pandas as pd
import pytest
import typer
from PIL import Image
from typer.testing import CliRunner

from wcst.cli.balance import balance
from wcst.errors import InputError

AWKWARD = "[bold]$\\frac$ é"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    a, b = np.divmod(np.arange(40) % 4, 2)
    table = pd.DataFrame({"file": [f"{i:03}" for i in range(40)], "a": a, "b": b, AWKWARD: a ^ b})
    table = table.assign(Label=np.array(["$x^$", "=y"])[a ^ b], x=1, y=1, w=2 + np.arange(40), h=3)
    table.loc[0, "Label"] = None
    table.to_csv("t.csv", sep=";", index=False)
    app = typer.Typer()
    app.command()(balance)
    return lambda *more: CliRunner().invoke(app, ["t.csv", "--label", "label", *more], catch_exceptions=False)


def test_the_text_ranks_factors_and_keeps_names_as_written(run, tmp_path):
    text = run("--plot", "maps.svg").stdout
    assert text.splitlines()[3].startswith(AWKWARD) and "stands out" in text.splitlines()[3]
    assert "id-like" in text and "only together" in text and "label: 1 row, number 2" in text
    assert AWKWARD in (tmp_path / "maps.svg").read_text(encoding="utf-8")


def test_json_holds_all_three_tables_and_the_kinds_taken(run):
    found = json.loads(run("--json", "--continuous", "A, b").stdout)
    assert found["factors"][AWKWARD]["adjusted"] == found["classwise"]["=y"][AWKWARD]["nmi"] == 1
    assert found["factors"]["a"]["kind"] == found["factors"]["box_area"]["kind"] == "continuous"
    assert len(found["pairs"]) == 12 * 11 / 2 and found["unlabelled_rows"] == [2]


def test_brightness_that_rides_with_the_label_is_found_and_bad_images_are_listed(run, tmp_path):
    for i in range(38):
        Image.new("L", (9, 5), 200 if i % 4 in (1, 2) else 50).save(tmp_path / f"{i:03}.png")
    (tmp_path / "038.png").write_text("not an image")
    found = json.loads(run("--json", "--images", ".").stdout)
    assert found["factors"]["brightness"]["adjusted"] == 1
    assert list(found["rows_without_image"]) == ["40", "41"] and found["rows"] == 37


def test_with_a_split_only_the_training_rows_count(run):
    label = np.arange(120) % 2
    place = np.r_[label[:60], np.arange(60) // 2 % 2]
    part = ["train"] * 60 + ["val"] * 20 + ["test"] * 40
    pd.DataFrame({"label": label, "place": place, "part": part}).to_csv("t.csv", index=False)
    found = json.loads(run("--json", "--split", "Part").stdout)
    assert (found["rows"], list(found["factors"])) == (60, ["place"])
    assert found["factors"]["place"]["mi"] == pytest.approx(np.log(2))
    assert "60 training rows" in run("--split", "part").stdout


def test_labels_and_file_names_are_taken_as_written(run, tmp_path):
    names, labels = ["1.10", "1.1", "1e3"], ["10%", "0.10", "2024"]
    for shade, name in enumerate(names):
        Image.new("L", (4, 4), 100 * shade).save(tmp_path / f"{name}.png")
    table = {"file": names, "label": labels, "place": ["Lab", "lab.", "x"], "taken": "01/02/2024"}
    pd.DataFrame(table).to_csv("t.csv", index=False)
    found = json.loads(run("--json", "--images", ".").stdout)
    assert found["rows"] == 3 and set(found["classwise"]) == set(labels)
    assert "'Lab' and 'lab.' count as two" in found["notes"][-1] and "day or the month" in found["notes"][0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--discrete", "fille"], "Did you mean 'file'"),
        (["--discrete", "a", "--continuous", "a"], "out of --continuous"),
        (["--split", "file"], "is no part of a split"),
        (["--plot", "maps.docx"], "must end in"),
        (["--images", "nowhere"], "not a folder"),
    ],
)
def test_a_wrong_option_is_refused_with_the_way_out(run, options, message):
    with pytest.raises(InputError, match=message):
        run(*options)
