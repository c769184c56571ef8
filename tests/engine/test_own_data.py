"""From an empty folder to a report, with a table as a spreadsheet saves it and names that could run."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from browser import look_at
from made_up import encoded, planted
from projects import wcst
from sklearn.metrics import mutual_info_score

from wcst.csvfile import read_csv

EASY, HARD = "=côlor $\\frac/1", "_<b>'dot' \"$HOME\""
CLASSES = {"dim": "=1+1", "red": "<i>$x", "off": "007", "on": "a/b é"}
MODELS = """
from torch import nn

def net(classes, width=16):
    return nn.Sequential(nn.Flatten(), nn.Linear(192, width), nn.ReLU(), nn.Linear(width, classes))

def linear(classes):
    return nn.Sequential(nn.Flatten(), nn.Linear(192, classes, bias=False))
"""
INIT = ["init", "mine", "--table", "my table.csv", "--images", "my images"]
CUES = ["--cues", EASY, "--label", HARD]
TINY = {"epochs": 2, "batch_size": 32}
STUDY = {
    "seeds": [0],
    "image_size": 8,
    "run": {"architectures": ["net", "mine, trained"]},
    "architectures": {
        "net": {"model": "models:net", "options": {"width": 16}, "learning_rate": 0.005},
        "mine, trained": {"model": "models:linear", "weights": "trained.pt"},
    },
    "probes": {"architecture": "net"},
    "further": {"architecture": "net", "seeds": [0]},
    "basin": TINY,
    "path": TINY,
    "complexity": TINY,
    "style": {"dpi": 60},
}


@pytest.fixture
def folder(tmp_path):
    images, cues = planted(600)
    (tmp_path / "my images/sub").mkdir(parents=True)
    lines = ["Images of May", "", f'File;{EASY};"{HARD.replace(chr(34), 2 * chr(34))}";Patient;Part;Dose']
    for n, image in enumerate(images):
        (tmp_path / f"my images/sub/{n}.png").write_bytes(encoded(image))
        easy, hard = (CLASSES[values[n]] for values in cues.values())
        lines.append(f"sub\\{n}.png;{easy};{hard} ;p{n // 3};{'xyz'[n % 3]};{n},5")
    lines += ["C:\\Users\\ann\\gone.png;=1+1;007;p0;x;1", "sub\\0.png;=1+1;;p0;x;1"]
    (tmp_path / "my table.csv").write_text("\r\n".join(lines), "cp1252")
    return tmp_path


@pytest.mark.long
def test_every_experiment_runs_on_own_data_and_models_and_the_report_is_an_audit(folder):
    scores = json.loads(
        wcst(folder, "balance", "my table.csv", "--label", HARD, "--json").partition("\n\n")[0]
    )
    assert scores["factors"][EASY]["adjusted"] < 0.02
    said = wcst(folder, *INIT, *CUES, "--group", "patient")
    assert "600 rows have an image" in said and "1 skipped, the image is missing" in said
    on = yaml.safe_load((folder / "mine.yaml").read_text())["datasets"]["mine"]["cues"][HARD]["values"].index(
        "a/b é"
    )

    (folder / "models.py").write_text(MODELS)
    weights = torch.zeros(2, 192)
    weights[on, 2 * 64 + 3 * 8 + 3] = 1
    torch.save({"1.weight": weights}, folder / "trained.pt")
    (folder / "more.yaml").write_text(json.dumps(STUDY))
    wcst(folder, "run", "mine.yaml", "more.yaml")

    results = folder / "results/mine"
    accuracy = read_csv(results / "tables/preference.csv").set_index(["architecture", "measure"])["accuracy"]
    assert accuracy["net", EASY] > 0.9 and accuracy["mine, trained", HARD] == 1
    assert read_csv(results / "tables/path_summary.csv").loc[0, ["preferred", "averted"]].tolist() == [
        EASY,
        HARD,
    ]
    assert read_csv(results / "tables/counterexamples_summary.csv")["target"][0] == HARD
    assert "ann" not in (results / "tables/skipped.csv").read_text()
    assert not (results / "tables/claims.csv").exists()
    split = read_csv(results / "splits/mine/all.csv")
    patients = split["source"].str.extract(r"(\d+)")[0].astype(int) // 3
    assert not set(patients[split["part"] == "test"]) & set(patients[split["part"] != "test"])

    (folder / "models.py").write_text(MODELS.replace("ReLU", "Tanh"))
    status = wcst(folder, "status", "mine.yaml", "more.yaml")
    assert "code changed: models" in status and "prepare_table" not in status

    text = look_at(results / "report.html").text
    assert f"net chose {EASY}" in text and f"Your label is {HARD}" in text and "<i>$x" in text
    assert "Shortcut audit" in text and "paper" not in text.replace("\tpaper\t", "")


def test_init_warns_of_dropped_classes_and_renames_a_cue_that_tables_need(folder):
    (folder / "my table.csv").write_bytes((folder / "my table.csv").read_bytes().replace(b"Part", b"part"))
    assert "to reach 2 classes, part (cue) drops" in wcst(folder, *INIT, "--cues", f"PART,{EASY}")
    assert "not made yet" in wcst(folder, "status", "mine.yaml")
    assert "--force" in wcst(folder, *INIT, *CUES, status=2)


def test_init_cuts_a_scale_whose_values_are_each_too_thin(folder):
    rows = (f"sub/{n}.png,{'ab'[n % 2]},{n // 2 % 20}" for n in range(200))
    (folder / "my table.csv").write_text("\n".join(["file,side,grade", *rows]))
    said = wcst(folder, *INIT, "--cues", "side,grade")
    assert "grade: under 10 | 10 and over" in said and "warning: grade is cut into intervals" in said


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--cues", "Dosis,Part"], "Did you mean 'Dose'"),
        (["--cues", "Part"], "two or more"),
        (["--cues", "Part,Patient"], "No cue set has enough images"),
        ([*CUES, "--images", "nowhere"], "nowhere is no folder"),
        ([*CUES, "--table", "gone.csv"], "gone.csv"),
    ],
)
def test_init_refuses_what_cannot_work_and_writes_nothing(folder, arguments, words):
    assert words in wcst(folder, *INIT, *arguments, status=2)
    assert not (folder / "mine.yaml").exists()


def test_the_users_split_decides_what_is_tested_and_what_balance_sees(folder):
    """The cues go together in the training rows alone."""
    _, cues = planted(600)
    easy, hard = (np.unique(values, return_inverse=True)[1] for values in cues.values())
    trained = np.arange(600) % 10 < np.where(easy == hard, 8, 2)
    table = pd.DataFrame({"file": [f"{n}.png" for n in range(600)], "easy": easy, "hard": hard})
    table.assign(fold=np.where(trained, 0, 2)).to_json(folder / "my table.csv", orient="records", lines=True)
    wcst(folder, *INIT, "--cues", "easy", "--label", "hard", "--split", "fold")
    wcst(folder, "run", "mine.yaml", "--config", "image_size=8", "--", "results/mine/tables/balance.csv")

    split = read_csv(folder / "results/mine/splits/mine/all.csv")
    assert (trained[split["source"].str.extract(r"(\d+)")[0].astype(int)] == (split["part"] != "test")).all()
    scores = read_csv(folder / "results/mine/tables/balance.csv")
    found = scores.query("part == 'as it comes' and against == 'label' and second == 'easy'")["mi"].item()
    assert found == pytest.approx(mutual_info_score(hard[trained], easy[trained]))


@pytest.mark.parametrize(("codes", "flag"), [(4, "--cues"), (30, "--label")])
def test_init_never_cuts_codes_into_intervals_and_still_cuts_a_scale_that_is_too_thin(tmp_path, codes, flag):
    random = np.random.default_rng(0)
    (tmp_path / "photos").mkdir()
    rows = 250 * codes // 2 if codes > 4 else 300
    for n in range(rows):
        (tmp_path / f"photos/{n}.png").write_bytes(
            encoded(random.integers(256, size=(2, 2, 3), dtype=np.uint8))
        )
    columns = {"shape": np.arange(rows) % codes, "scale": random.integers(19, size=rows) / 8}
    pd.DataFrame({"file": [f"{n}.png" for n in range(rows)], **columns}).to_csv(
        tmp_path / "t.csv", index=False
    )
    wcst(tmp_path, "init", "s", "--table", "t.csv", "--images", "photos", flag, "shape", "--cues", "scale")
    cues = yaml.safe_load((tmp_path / "s.yaml").read_text())["datasets"]["s"]["cues"]
    assert (list(cues["shape"]), list(cues["scale"])) == (["values"], ["edges"])
