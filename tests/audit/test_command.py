"""`wcst audit --model`, from an empty folder to the report."""

import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest
import safetensors.torch
import torch
from browser import look_at
from PIL import Image
from torchvision.transforms.functional import to_tensor

pytest.importorskip("snakemake")

from wcst import InputError
from wcst.auditing.settings import Layout, ModelSpec
from wcst.config.audit_study import write_audit_study
from wcst.home import Home


def test_one_command_finds_the_shortcut_and_mends_the_users_own_model(farm, tmp_path):
    shutil.copy(farm / "farm_nets.py", tmp_path)
    # Each further remedy would cost a process that imports torch.
    (tmp_path / "quick").mkdir()
    (tmp_path / "quick/config.yaml").write_text("cores: 1\nconfigfile: quick/one.yaml")
    (tmp_path / "quick/one.yaml").write_text("audit: {tried: [last_layer]}")
    words = [
        *("audit", farm / "table.csv", "--label", "species", "--images", farm / "photos", "--split", "part"),
        *("--model", "farm_nets:linear", "--weights", farm / "weights.safetensors", "--name", "pets"),
        *("--profile", "quick", "--json"),
    ]
    done = subprocess.run(
        [sys.executable, "-m", "wcst", *words], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-2000:]
    printed, results = json.loads(done.stdout), tmp_path / "results/pets"
    assert (printed["rows"], printed["cues"]["mark"]["verdict"]) == (240, "shortcut")

    table = pd.read_csv(farm / "table.csv").set_index("name")
    predictions = pd.read_csv(results / "tables/predictions.csv").set_index("source")
    assert (predictions["prediction"] == "cat").tolist() == (table["mark"] == "no").tolist()
    first = pd.read_csv(results / "tables/slices.csv").query("slice == 1 and rank <= 25")["source"]
    assert len(first) == 25 and (predictions["prediction"] != table["species"])[first].all()

    model = __import__("farm_nets").linear(2)
    model.load_state_dict(safetensors.torch.load_file(results / "mended.safetensors"))
    with torch.no_grad():
        right = [
            model(2 * to_tensor(Image.open(file))[None] - 1).argmax().item() == (file.parent.name == "dog")
            for file in farm.glob("photos/test/*/*.png")
        ]
    remedies = pd.read_csv(results / "tables/remedies.csv").set_index("remedy")
    assert remedies.loc["last_layer", "accuracy"] == sum(right) / 240 > 0.95
    assert remedies.loc["none", "worst_group"] == 0

    page = look_at(results / "report.html")
    assert page.text.split("\n\n")[1] == printed["headline"] and "<b>$yes$" in page.text
    assert page.figures == 2 and "there may be faces" in page.text
    assert page.downloads["predictions.csv"] == (results / "tables/predictions.csv").read_bytes()


def test_a_study_file_is_replaced_only_if_nobody_edited_it(farm, tmp_path):
    path, home = tmp_path / "pets.yaml", Home.installed()
    for name in ("resnet18", "resnet34"):
        write_audit_study(path, None, farm / "photos", Layout(), ModelSpec(name), {}, home, force=False)
    path.write_text(edited := path.read_text().replace("resnet34", "resnet50"))
    with pytest.raises(InputError, match="--force"):
        write_audit_study(path, None, farm / "photos", Layout(), ModelSpec("resnet18"), {}, home, force=False)
    assert path.read_text() == edited and "resnet50" in edited
