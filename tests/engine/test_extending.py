"""wcst's rules in a Snakefile of the user's own, and a new experiment among them."""

import re
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from projects import OWN, REPOSITORY, Project, planned, run, wcst
from snakemake.parser import parse
from snakemake.sourcecache import LocalSourceFile

from wcst.config.load import merge
from wcst.engine.provenance.records import read_record

SNAKEFILE = """
configfile: "mine.yaml"

rule all:
    default_target: True
    input: "out/note.txt", "results/own/parts"

module wcst:
    snakefile: {snakefile!r}
    config: config["wcst"]

use rule * from wcst exclude all as wcst_*

rule count:
    input: table="results/own/tables/preference.csv", extra="extra.txt"
    output: "results/own/count.txt"
    params: unit=lambda wildcards, input: Path(config["unit"])
    threads: 8
    cache: True
    shell: "echo {{threads}} >> ran; (cat {{input}} | wc -l; echo {{params.unit}}) > {{output}}"

rule shout:
    input: rules.count.output
    output: temp("scratch/loud.txt")
    script: "scripts/shout.py"

ENDING = "!"

def ended(text):
    return text + ENDING

rule note:
    input: rules.shout.output
    output: "out/note.txt"
    run: Path(output[0]).write_text(ended(Path(input[0]).read_text()))

checkpoint cut:
    input: rules.count.output
    output: directory("results/own/cut")
    shell: "mkdir {{output}}; split -l 1 {{input}} {{output}}/"

rule parts:
    input: lambda w: sorted(Path(checkpoints.cut.get().output[0]).glob("a*"))
    output: "results/own/parts"
    shell: "ls {{input}} > {{output}}"
"""
SHOUT = """
from voice import loud
open(snakemake.output[0], "w").write(loud(open(snakemake.input[0]).read()))
"""
AFTER_COUNT = {"count", "shout", "note", "cut", "parts"}


class Elsewhere(Project):
    def command(self, *arguments, profile=None):
        return [sys.executable, "-m", "snakemake", *arguments, "--cores", "1"]


@pytest.fixture(scope="module")
def built(built_own, tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere") / "my project"
    shutil.copytree(built_own.folder / "photos", folder / "photos")
    (folder / "scripts").mkdir()
    smoke = yaml.safe_load((built_own.folder / "studies/smoke.yaml").read_text())
    files = {
        **{name: (built_own.folder / name).read_text() for name in ("table.csv", "nets.py")},
        "Snakefile": SNAKEFILE.format(snakefile=str(built_own.folder / "Snakefile")),
        "mine.yaml": yaml.safe_dump({"unit": "rows", "wcst": merge(smoke, OWN)}),
        "extra.txt": "one more\n",
        "scripts/shout.py": SHOUT,
        "scripts/voice.py": "loud = str.upper\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    Elsewhere(folder, "own").snakemake()
    return folder


@pytest.fixture
def mine(built, tmp_path):
    return Elsewhere(shutil.copytree(built, tmp_path / "moved", copy_function=shutil.copy), "own")


def test_a_module_runs_from_another_folder_and_a_users_results_have_records(mine, built_own):
    assert (mine.folder / "out/note.txt").read_text() == "5\nROWS\n!"
    assert mine.files("runs") == built_own.files("runs")
    shutil.rmtree(mine.folder / ".snakemake")
    assert planned(run([*mine.command("-n")[:-1], "4"], mine.folder)) == set()
    assert "up to date" in mine.wcst("status", "--snakefile", "Snakefile")
    assert "do not" not in mine.wcst("verify", "results") + mine.wcst("verify", "out/note.txt")
    why = mine.wcst("why", "out/note.txt")
    assert all(words in why for words in ("shout", "wcst_train: ", "wcst_prepare_table", "extra.txt"))


@pytest.mark.parametrize(
    ("path", "old", "new", "stale", "cause"),
    [
        ("mine.yaml", "unit: rows", "unit: lines", AFTER_COUNT, "unit: rows → lines"),
        ("Snakefile", "wc -l", "wc -c", AFTER_COUNT, "code changed: rule count"),
        ("extra.txt", "one", "two", AFTER_COUNT, "the contents of extra.txt changed"),
        ("scripts/voice.py", "upper", "title", {"shout", "note"}, "code changed: voice"),
        ("Snakefile", ".read_text()))", ".read_text() * 2))", {"shout", "note"}, "code changed: rule note"),
        ("Snakefile", "text + ENDING", "ENDING + text", {"shout", "note"}, "code changed: rule note"),
        ("Snakefile", '= "!"', '= "?"', {"shout", "note"}, "code changed: rule note"),
    ],
)
def test_a_users_rule_goes_stale_as_wcsts_do(mine, path, old, new, stale, cause):
    mine.edit(path, old, new)
    listed = mine.snakemake("--dry-run")
    assert planned(listed) == stale and cause in listed


def test_a_change_upstream_reaches_a_users_rules_in_one_call_and_a_cached_one_is_undone_from_the_store(mine):
    mine.edit("mine.yaml", "seeds:\n  - 0", "seeds:\n  - 0\n  - 1")
    mine.snakemake()
    assert (mine.folder / "out/note.txt").read_text() == "8\nROWS\n!" and mine.planned() == set()
    mine.edit("mine.yaml", "\n  - 0\n  - 1", "\n  - 0")
    mine.snakemake()
    assert (mine.folder / "out/note.txt").read_text() == "5\nROWS\n!"
    assert (mine.folder / "ran").read_text().split() == ["1", "1"]


ANALYSIS = """
rule analyse:
    output: "out/analysis.txt"
    shell: "{sys.executable} -B -m analysis < unlisted.txt > {output}"
"""


def test_a_users_rule_runs_when_its_output_is_gone_or_its_module_is_edited(mine):
    def result():
        mine.snakemake("out/analysis.txt")
        return (mine.folder / "out/analysis.txt").read_text().strip()

    mine.edit("Snakefile", new=f"\nimport sys\n{ANALYSIS}")
    (mine.folder / "analysis.py").write_text("print(input())")
    for text in ("first", "second"):
        (mine.folder / "unlisted.txt").write_text(text)
        (mine.folder / "out/analysis.txt").unlink(missing_ok=True)
        assert result() == text
    mine.edit("analysis.py", "input()", "input().upper()")
    assert result() == "SECOND"


def trial_experiment():
    """The files that the architecture page shows, each under a comment with its path."""
    page = (REPOSITORY / "docs/architecture.md").read_text()
    return dict(re.findall(r"^```\w+\n# (\S+\.(?:py|smk|yaml))\n(.*?)^```", page, re.MULTILINE | re.DOTALL))


@pytest.mark.long
def test_an_experiment_added_as_the_manual_shows_reaches_the_report_and_compare(own):
    files = trial_experiment()
    own.edit("config.yaml", new=files.pop("config.yaml"))
    assert {Path(name).parts[0] for name in files} == {"src", "rules", "workflow"}
    for name, text in files.items():
        (own.folder / name).parent.mkdir(exist_ok=True)
        (own.folder / name).write_text(text)
    assert own.planned() == set()

    own.configure({"run": {"experiments": ["preference", "size"]}, "further": {"architecture": "net"}})
    listed = own.snakemake("--dry-run", profile="slurm")
    assert "Group job measure_size" in listed and "gpu=1" in listed
    own.snakemake()
    assert "How many weights are in use?" in (own.results / "report.html").read_text()
    assert read_record(own.results / "tables/size.csv")["behind"]["training"]

    own.configure({"name": "other", "size": {"above": 0.05}})
    own.snakemake()
    compared = own.wcst("compare", "own", "other")
    assert "size.above" in compared and "size: weights, paired by seed" in compared
    own.configure({"size": {"above": -1}})
    assert "size.above: should be greater than 0" in own.snakemake("--dry-run", status=1)


def test_each_file_of_rules_imports_all_that_it_uses_but_the_study(tmp_path):
    """Snakemake's includes share their names, so a missing import would go unnoticed."""
    given = {"study", "rules", "workflow", "config", "expand", "shell", "script", "__is_snakemake_rule_func"}
    for path in REPOSITORY.glob("rules/*.smk"):
        workflow = SimpleNamespace(sourcecache=SimpleNamespace(open=lambda *_, file=path, **__: file.open()))
        code, _ = parse(LocalSourceFile(str(path)), workflow, {})
        found = run(
            [sys.executable, "-m", "ruff", "check", "--isolated", "--select=F821", "--exit-zero", "-"],
            tmp_path,
            input=code,
        )
        assert set(re.findall(r"Undefined name `(\w+)`", found)) - given == set(), path.name
        assert path.name == "common.smk" or "`study`" in found


def test_any_result_can_be_asked_for_by_its_path_and_the_rule_graph_names_each_step(own):
    planned = own.planned("results/own/runs/dots/all/vit/seed7/accuracy.csv")
    assert planned == {"split_for_seed/dots/all/7", "train/dots/all/vit/7"}
    graph = wcst(own.folder, "run", "smoke", "--rulegraph")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(names[start], names[end]) for start, end in re.findall(r"(\d+) -> (\d+)", graph)}
    assert edges >= {("split", "train"), ("train_solution", "measure_basin"), ("collect_basin", "draw_basin")}
