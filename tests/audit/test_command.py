"""`wcst audit --model`, from an empty folder to the report."""

import json
import shutil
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
from torchvision.transforms.functional import to_tensor
from typer.testing import CliRunner

pytest.importorskip("snakemake")

from wcst import InputError
from wcst.auditing.settings import STATUSES, Layout
from wcst.cli.audit_output import model_text
from wcst.cli.audit_run import taking_turns, worth_showing
from wcst.cli.main import app
from wcst.config.audit_study import write_audit_study
from wcst.engine.provenance.export import export
from wcst.engine.provenance.verify import verify
from wcst.home import Home
from wcst.networks.loading.spec import ModelSpec
from wcst.results.mended import deliver


def test_one_command_finds_the_shortcut_and_mends_the_users_own_model(farm, tmp_path):
    shutil.copy(farm / "farm_nets.py", tmp_path)
    # Each further remedy would cost a process that imports torch.
    (tmp_path / "quick").mkdir()
    (tmp_path / "quick/config.yaml").write_text("cores: 1\nconfigfile: quick/one.yaml")
    (tmp_path / "quick/one.yaml").write_text("audit: {tried: [last_layer]}")
    words = [
        *("audit", farm / "table.csv", "--label", "species", "--images", farm / "photos", "--split", "part"),
        *("--model", "farm_nets:linear", "--weights", farm / "weights.safetensors", "--name", "pets"),
        *("--profile", "quick", "--json", "--fail-on", "suspect", "--cores", "1", "--report", "copy.html"),
        *("--edit", "farm_nets:mirrored"),
    ]
    done = subprocess.run(
        [sys.executable, "-m", "wcst", *words], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 3, done.stderr[-2000:]
    progress, verdict = done.stderr.splitlines()
    assert progress.startswith("Running pets.yaml....") and "--fail-on suspect" in verdict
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

    assert (tmp_path / "copy.html").read_bytes() == (results / "report.html").read_bytes()
    page = look_at(results / "report.html")
    assert page.text.split("\n\n")[1] == printed["headline"] and "<b>$yes$" in page.text
    assert page.figures == 3 and "there may be faces" in page.text
    assert page.downloads["edits.csv"] == (results / "tables/edits.csv").read_bytes()

    edits = pd.read_csv(results / "tables/edits.csv")
    assert edits["edit"].tolist() == [each["edit"] for each in printed["edits"]] and len(edits) == 7
    assert printed["edits"][0]["box"][:2] == [0, 0] and "farm_nets:mirrored" in edits["edit"].tolist()
    assert verify(results).problems == []
    included = export(results, tmp_path / "exported").included
    assert {"report.html", "tables/edits.csv", "figures/edits.png"} <= {*included}
    assert not [path for path in included if "thumbnails" in path or "edit_pairs" in path]
    assert verify(tmp_path / "exported").problems == []
    exported = b"".join(file.read_bytes() for file in tmp_path.glob("exported/**/*") if file.is_file())
    exported += b"".join(page.downloads.values())
    assert not [name for name in table.index if name.encode() in exported]

    # Where no remedy helps any longer, the earlier weights must not stay behind.
    (tmp_path / "quick/one.yaml").write_text("audit: {tried: []}")
    again = [sys.executable, "-m", "wcst", "run", "pets.yaml", "--profile", "quick"]
    subprocess.run(again, cwd=tmp_path, capture_output=True, check=True)
    assert not list(results.glob("mended*")) and verify(results).problems == []
    assert "no mended weights" in model_text(results) and "collect pictures of class" in model_text(results)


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


def test_of_snakemakes_lines_only_warnings_and_the_cause_of_a_failure_are_shown():
    start = ["Building DAG of jobs...", "[predict] warning: on the CPU", "localrule predict:"]
    ended = [*start, "Complete log(s): x", "Elapsed time: 0:01", "Moved 2 results.", "The report is r.html"]
    assert worth_showing(ended, failed=False) == ["[predict] warning: on the CPU", "Moved 2 results."]
    failed = [
        *start,
        "Complete log(s): x",
        "WorkflowError:",
        "At least one job failed.",
        "error: No.",
        "  in predict",
    ]
    assert worth_showing(failed, failed=True)[1:] == ["error: No.", "  in predict"]
    assert "Killed" in worth_showing([*start, "Killed"], failed=True)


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
