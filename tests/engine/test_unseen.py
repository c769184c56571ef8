"""Changes that reach a result by a side door."""

import os

import pytest
from projects import OWN_WEIGHTS, run

from wcst.engine.provenance.records import read_record
from wcst.engine.staleness.syntax import parse
from wcst.files import digest

REACHES = """
import importlib, sys
import on_path
sys.path.insert(0, "lib")
import inserted
importlib.import_module("dyn" + "amic")
open("widths.txt").read()
"""


@pytest.mark.long
def test_code_reached_by_any_path_and_declared_files_make_the_runs_stale(own, tmp_path, monkeypatch):
    files = {
        "on_path": tmp_path / "elsewhere/on_path.py",
        "inserted": own.folder / "lib/inserted.py",
        "dynamic": own.folder / "dynamic.py",
        "widths.txt": own.folder / "widths.txt",
    }
    for file in files.values():
        file.parent.mkdir(exist_ok=True)
        file.write_text("WIDTH = 1\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "elsewhere"), prepend=os.pathsep)
    own.edit("nets.py", new=REACHES)
    own.configure({"architectures": {"net": {"files": ["widths.txt"]}}})
    own.snakemake(OWN_WEIGHTS)
    record = read_record(own.folder / OWN_WEIGHTS)
    assert set(record["loaded"]) == {"inserted", "dynamic"} and str(tmp_path) not in str(record)
    for name, file in files.items():
        file.write_text("WIDTH = 2\n")
        assert name in own.snakemake("--dry-run", OWN_WEIGHTS).partition("reason:")[2].splitlines()[0]
        file.write_text("WIDTH = 1  # As it was.\n" if file.suffix == ".py" else "WIDTH = 1\n")
    assert own.planned(OWN_WEIGHTS) == set()

    # The key is the same, so only what the job loaded tells the store's two results apart.
    for width, trainings in ((2, 3), (1, 3)):
        files["dynamic"].write_text(f"WIDTH = {width}\n")
        own.snakemake(OWN_WEIGHTS)
        assert own.trainings == trainings


def test_every_picture_that_is_read_is_hashed_whatever_its_link_or_ending(own):
    photos = own.folder / "photos"
    (photos / "0.png").rename(photos / "0.scan")
    (photos / "1.png").rename(photos / ".1.png")
    (own.folder / "far").mkdir()
    (photos / "2.png").rename(own.folder / "far/2.png")
    for link in ("a", "b"):
        (photos / link).symlink_to(own.folder / "far")
    for old, new in (("\n0.png", "\n0.scan"), ("\n1.png", "\n.1.png"), ("\n2.png", "\nb/2.png")):
        own.edit("table.csv", old, new)
    own.snakemake(data := "results/own/data/dots/images.h5")
    assert len((own.results / "data/dots/cues.csv").read_text().splitlines()) == 201
    for name in ("0.scan", ".1.png", "b/2.png"):
        before = (photos / name).read_bytes()
        (photos / name).write_bytes((photos / "3.png").read_bytes())
        assert own.planned(data) == {"prepare_table/dots"}
        (photos / name).write_bytes(before)


def test_an_edit_that_lands_as_a_job_starts_is_never_recorded_under_the_old_key(own):
    """Python's own start-up makes the edit: after every check by Snakemake, and before the import."""
    (own.folder / "hooks").mkdir()
    edit = "import sys\nif sys.orig_argv[1].endswith('launch.py'): open('nets.py', 'a').write('EDITED = 1')"
    (own.folder / "hooks/sitecustomize.py").write_text(edit)
    own.configure({"preference": {"epochs": 4}})
    said = run(own.command(OWN_WEIGHTS), own.folder, 1, env=os.environ | {"PYTHONPATH": "hooks"})
    assert "Code was edited after this run began: nets" in said.splitlines()[-3]
    assert read_record(own.folder / OWN_WEIGHTS)["settings"]["preference"]["epochs"] == 3


@pytest.mark.parametrize(
    ("before", "after", "same"),
    [
        ("x = f(1,2)", "x = f(  # Why.\n    1,\n    2,\n)", True),
        ("def f(): pass", "def f():\n 'What it does.'", True),
        ("x = 'a' 'b'", 'x = "ab"', True),
        ("x = 1", "x = 1.0", False),
        ("def f(x: int): return x", "def f(x: float): return x", False),
        ("if not TYPE_CHECKING:\n x = 1", "if not TYPE_CHECKING:\n x = 2", False),
        ("class A(BaseModel):\n x: int = 1", "class A(BaseModel):\n x: float = 1", False),
        ("class A(BaseModel):\n x: int", "class A(BaseModel):\n x: int\n y: int", False),
        ("raise E('old')", "raise E('new')", False),
        ("assert x", "assert x, f()", False),
        ("x = 1", "import registers_a_layer\nx = 1", False),
    ],
)
def test_only_comments_docstrings_and_layout_are_no_change(before, after, same):
    assert (parse(before.encode()).fingerprint == parse(after.encode()).fingerprint) == same


def test_a_fingerprint_is_the_same_in_every_version_of_python():
    """The form is spelt out, so that a version which parses otherwise fails here."""
    text = ["", ["FormattedValue", {"value": ["Name", {"id": "x"}], "conversion": -1}], "a{b"]
    function = {"name": "f", "args": ["arguments", {}], "body": [["Return", {"value": text}]]}
    form = ["Module", {"body": [["FunctionDef", function]]}]
    assert parse(b'def f():\n "doc"\n return f"{x}a{{" "b"').fingerprint == digest(form)[:16]
