"""`wcst audit --model`, from an empty folder to the report."""

import json
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.torch
import torch
from browser import look_at
from PIL import Image
from torchvision.datasets import ImageFolder
from torchvision.transforms.functional import to_tensor
from typer.testing import CliRunner

pytest.importorskip("snakemake")

import wcst
from wcst import InputError
from wcst.auditing.report.terminal import model_text
from wcst.auditing.settings import STATUSES, Layout
from wcst.cli.audit_run import taking_turns
from wcst.cli.main import app
from wcst.config.audit_study import write_audit_study
from wcst.engine.provenance.export import export
from wcst.engine.provenance.verify import verify
from wcst.home import Home
from wcst.networks.loading.spec import ModelSpec
from wcst.results.mended import deliver

PLUGIN = """
from PIL import Image, ImageFile
from torch import nn

class Scan(ImageFile.ImageFile):
    format = "SCAN"

    def _open(self):
        self._size, self._mode = (8, 8), "L"
        self.tile = [ImageFile._Tile("raw", (0, 0, 8, 8), 4, ("L", 0, 1))]

Image.register_open("SCAN", Scan, lambda start: start.startswith(b"SCAN"))

def grey():
    nn.init.ones_((first := nn.Conv2d(1, 1, 8, bias=False)).weight)
    return nn.Sequential(first, nn.Flatten())
"""


def test_one_command_finds_the_shortcut_and_mends_the_users_own_model(farm, tmp_path):
    shutil.copy(farm / "farm_nets.py", tmp_path)
    words = [
        *("audit", farm / "table.csv", "--label", "species", "--images", farm / "photos", "--split", "part"),
        *("--model", "farm_nets:linear", "--weights", farm / "weights.safetensors", "--name", "pets"),
        *("--tried", "last_layer", "--json", "--fail-on", "suspect", "--cores", "1", "--report", "copy.html"),
        *("--edit", "farm_nets:mirrored"),
    ]
    done = subprocess.run(
        [sys.executable, "-m", "wcst", *words], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 3, done.stderr[-2000:]
    printed, results = json.loads(done.stdout), tmp_path / "results/pets"
    steps = (
        "predicting",
        "editing",
        f"Status: shortcut. {printed['headline']}",
        "last_layer",
        "--fail-on suspect",
    )
    places = [done.stderr.index(step) for step in steps]
    assert places == sorted(places) and "localrule" not in done.stderr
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

    assert (tmp_path / "copy.html").read_bytes() == (results / "report.html").read_bytes()
    page = look_at(results / "report.html")
    assert page.text.split("\n\n")[1] == printed["headline"] and "<b>$yes$" in page.text
    assert page.figures == 3 and "there may be faces" in page.text
    assert page.downloads["edits.csv"] == (results / "tables/edits.csv").read_bytes()

    edits = pd.read_csv(results / "tables/edits.csv")
    assert edits["edit"].tolist() == [each["edit"] for each in printed["edits"]] and len(edits) == 8
    assert printed["edits"][0]["box"][:2] == [0, 0] and "farm_nets:mirrored" in edits["edit"].tolist()
    assert verify(results).problems == []
    assert all(wcst.plot(wcst.load_study(results), name).axes for name in ("pulls", "edits", "remedies"))
    included = export(results, tmp_path / "exported").included
    assert {"report.html", "tables/edits.csv", "tables/remedies.csv", "figures/edits.png"} <= {*included}
    assert not [
        path
        for path in included
        if re.search("thumbnails|edit_pairs|figures/(slices|edit_map|spots|parts|copies)", path)
    ]
    assert verify(tmp_path / "exported").problems == []
    exported = b"".join(file.read_bytes() for file in tmp_path.glob("exported/**/*") if file.is_file())
    exported += b"".join(page.downloads.values())
    assert not [name for name in table.index if name.encode() in exported]

    # Where no remedy helps any longer, the earlier weights must not stay behind.
    (tmp_path / "fewer.yaml").write_text("audit: {tried: []}")
    again = [sys.executable, "-m", "wcst", "run", "pets.yaml", "fewer.yaml"]
    subprocess.run(again, cwd=tmp_path, capture_output=True, check=True)
    assert not list(results.glob("mended*")) and verify(results).problems == []
    assert "no new weights" in model_text(results) and "collect images of class" in model_text(results)


def test_the_command_and_the_library_agree(farm, tmp_path):
    shutil.copy(farm / "farm_nets.py", tmp_path)
    for part in ("test", "train"):
        shutil.copytree(farm / "photos" / part, tmp_path / "photos" / part)
    words = ["photos", "--model", "farm_nets:linear", "--weights", farm / "weights.safetensors", "--json"]
    command = [sys.executable, "-m", "wcst", "audit", *words, "--tried", "last_layer,edited", "--cores", "1"]
    printed = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout)

    model = __import__("farm_nets").linear(2)
    model.load_state_dict(state := safetensors.torch.load_file(farm / "weights.safetensors"))
    test, train = (
        ImageFolder(tmp_path / "photos" / part, lambda image: 2 * to_tensor(image) - 1)
        for part in ("test", "train")
    )
    found = wcst.audit_model(model, test, train=train, tried=["last_layer", "edited"])
    for key in ("status", "rows", "accuracy", "worst_group"):
        assert found.to_dict()[key] == printed[key]
    assert found.status == "suspect" and found.auc == pytest.approx(printed["auc"], abs=1e-3)
    # A file's edited pixels are rounded to 8 bits, and a tensor's are not.
    theirs = pd.DataFrame(printed["edits"]).set_index("edit").loc[found.edits["edit"]]
    assert found.edits["flips"].tolist() == pytest.approx(theirs["flips"].tolist(), abs=0.03)
    assert found.edits[["counts", "box"]].to_numpy().tolist() == theirs[["counts", "box"]].to_numpy().tolist()
    remedies = pd.read_csv(tmp_path / "results/audit/tables/remedies.csv")
    assert found.mending.remedies["helped"].tolist() == remedies["helped"].tolist()
    torch.testing.assert_close(
        found.mended,
        safetensors.torch.load_file(tmp_path / "results/audit/mended.safetensors"),
        atol=0.02,
        rtol=0.02,
    )
    torch.testing.assert_close(model.state_dict(), state, atol=0, rtol=0)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.long
def test_a_signal_stops_the_job_too(farm, tmp_path, stop):
    """The edit never returns, so the audit can end only by being stopped."""
    shutil.copy(farm / "farm_nets.py", tmp_path)
    words = [
        farm / "photos",
        "--model",
        "farm_nets:brightness",
        "--edits",
        "farm_nets:endless",
        "--cores",
        "1",
    ]
    command = [sys.executable, "-m", "wcst", "audit", *words, "--classes", "cat,dog"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as audit:
        assert any("editing" in line for line in audit.stderr)
        audit.send_signal(stop)
        # Its stderr closes only once every process that shares it has ended.
        assert "Traceback" not in audit.communicate(timeout=120)[1] and audit.returncode
    assert not (tmp_path / "results/audit/report.html").exists()


@pytest.mark.long
def test_a_format_that_the_users_module_teaches_pillow_is_read(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    for number in range(20):
        (folder := tmp_path / "scans" / ("cat", "dog")[number % 2]).mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.scan").write_bytes(b"SCAN" + bytes([40 + number + 150 * (number % 2)] * 64))
    command = [
        sys.executable,
        "-m",
        "wcst",
        "audit",
        "scans",
        "--model",
        "mine:grey",
        "--edits",
        "none",
        "--json",
    ]
    printed = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout)
    assert (printed["rows"], printed["accuracy"], printed["edits"]) == (20, 1, [])
    assert printed["model"]["input"].startswith("in grey")


@pytest.mark.parametrize("option, cause", [("--edits=color", "colour"), ("--tried=lastlayer", "last_layer")])
def test_an_unknown_edit_or_remedy_is_refused_with_the_nearest(option, cause):
    assert cause in str(
        CliRunner().invoke(app, ["audit", "--images", ".", "--model", "a:b", option]).exception
    )


def test_weights_that_the_user_put_in_the_mended_ones_place_are_set_aside(tmp_path):
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/remedies.csv").write_text("remedy,helped\nnone,False\n")
    (tmp_path / "mended.safetensors").write_bytes(b"mine")
    assert deliver(tmp_path) is None and not (tmp_path / "mended.safetensors").exists()
    assert [path.read_bytes() for path in tmp_path.glob("displaced/*")] == [b"mine"]


def test_a_study_file_is_replaced_only_if_nobody_edited_it(farm, tmp_path):
    path, home = tmp_path / "pets.yaml", Home.installed()
    for name in ("resnet18", "resnet34"):
        write_audit_study(path, None, farm / "photos", Layout(), ModelSpec(name), {}, home, force=False)
    path.write_text(edited := path.read_text().replace("resnet34", "resnet50"))
    with pytest.raises(InputError, match="--force"):
        write_audit_study(path, None, farm / "photos", Layout(), ModelSpec("resnet18"), {}, home, force=False)
    assert path.read_text() == edited and "resnet50" in edited


def test_an_audit_touches_nothing_while_another_of_its_name_runs(farm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = [
        sys.executable,
        "-m",
        "wcst",
        "audit",
        farm / "photos",
        "--model",
        "a:b",
        "--weights",
        "absent.pt",
    ]
    with taking_turns("audit"):
        waiting = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        assert waiting.stderr.readline().startswith("Waiting for another audit named audit")
        other = subprocess.run([*command, "--name", "other"], capture_output=True, text=True)
        assert "absent.pt does not exist" in other.stderr and waiting.poll() is None
    assert "absent.pt does not exist" in waiting.communicate()[1]


@pytest.fixture
def table(tmp_path):
    """Each column of predictions has the status that it is named after."""
    random = np.random.default_rng(0)
    label, site, luck = random.integers(2, size=4000), random.integers(2, size=4000), random.random(4000)
    said = {
        "clear": label ^ (luck < 0.05),
        "undecided": (luck < 0.5) * 1,
        "suspect": label ^ (luck < 0.3 * site),
        "shortcut": np.where(luck < 0.3, site, label),
    }
    columns = {
        "y": label,
        "<i>site": np.array(["north", "<b>$south$"])[site],
        "split": np.resize([0, 2], 4000),
    }
    pd.DataFrame(columns | said).to_csv(tmp_path / "t.csv", index=False)
    return ["audit", str(tmp_path / "t.csv"), "--label", "y", "--cues", "<i>site", "--predictions"]


@pytest.mark.parametrize(
    "level, statuses", [("shortcut", [0, 0, 0, 3]), ("suspect", [0, 0, 3, 3]), ("undecided", [0, 3, 3, 3])]
)
def test_a_build_fails_at_the_status_named_or_a_worse_one(table, level, statuses):
    runs = [CliRunner().invoke(app, [*table, said, "--json", "--fail-on", level]) for said in STATUSES[::-1]]
    assert [run.exit_code for run in runs] == statuses
    assert [json.loads(run.stdout)["status"] for run in runs] == list(STATUSES[::-1])


def test_predictions_alone_give_a_report(table, tmp_path):
    done = CliRunner().invoke(app, [*table, "shortcut", "--json", "--report", str(tmp_path / "new/r.html")])
    page = look_at(tmp_path / "new/r.html")
    assert page.text.split("\n\n")[1] == json.loads(done.stdout)["headline"] and "<b>$south$" in page.text
    assert page.figures == 1 and b"<i>site,shortcut" in page.downloads["cues.csv"]
    refused = CliRunner().invoke(app, [*table, "shortcut", "--report", table[1]])
    assert "an input" in str(refused.exception) and len(pd.read_csv(table[1])) == 4000


@pytest.mark.parametrize("page", ["docs/audit.md", "README.md"])
def test_the_manuals_example_prints_what_it_shows(page, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    example = Path(page).read_text("utf-8").partition("```console\n$ wcst audit")[2].partition("```")[0]
    arguments, _, shown = example.partition("\n")
    printed = CliRunner().invoke(app, ["audit", *arguments.split()]).stdout
    assert "Status: " in shown and printed.startswith(shown.removesuffix("…\n"))


@pytest.mark.long
def test_masks_and_unwanted_parts_reach_the_audit_and_an_edited_mask_makes_it_stale(farm, tmp_path):
    shutil.copy(farm / "farm_nets.py", tmp_path)
    shutil.copytree(farm / "photos/test", tmp_path / "photos")
    for file in (tmp_path / "photos").glob("*/*.png"):
        (mask := tmp_path / "masks" / file.parent.name / file.name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.arange(4)[:, None].repeat(4, 1) > 1).save(mask)
    words = [
        *("audit", "photos", "--model", "farm_nets:linear", "--weights", farm / "weights.safetensors"),
        *(
            "--subject",
            "masks",
            "--unwanted",
            "3",
            "--embedding",
            "farm_nets:patches",
            "--classes",
            "cat,dog",
        ),
        *("--edits", "none", "--tried", "none", "--json", "--cores", "1"),
    ]
    done = subprocess.run(
        [sys.executable, "-m", "wcst", *words], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-2000:]
    printed = json.loads(done.stdout)
    assert printed["status"] == "shortcut" and "follows the background" in printed["headline"]
    assert [each["part"] for each in printed["parts"] if each["unwanted"]] == [3]
    assert printed["copies"] == {"checked": 0, "found": 0}

    Image.fromarray(np.eye(4, dtype=bool)).save(mask)
    asked = [sys.executable, "-m", "wcst", "status", "audit.yaml"]
    assert "audit.subject" in subprocess.run(asked, cwd=tmp_path, capture_output=True, text=True).stdout
