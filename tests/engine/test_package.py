import os
import re
import sys
import sysconfig
import venv
from pathlib import Path

from projects import REPOSITORY, Project, run

import wcst


def test_the_wheel_runs_the_smoke_study_elsewhere_to_the_same_bytes(smoke, tmp_path):
    """The environment has its own wcst, and borrows the dependencies to save installing them again."""
    run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path], REPOSITORY)
    place, folder = tmp_path / "an env", tmp_path / "my studies"
    venv.create(place)
    install = [
        "--python",
        place / "bin/python",
        "install",
        "--no-deps",
        "--no-index",
        *tmp_path.glob("*.whl"),
    ]
    run([sys.executable, "-m", "pip", *install], tmp_path)
    (next(place.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    folder.mkdir()
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    # Its store is empty, so it computes everything itself.
    (folder / "less.yaml").write_text("run: {experiments: [preference]}")
    output = run(
        [place / "bin/wcst", "run", "smoke", smoke.folder / "my.yaml", "less.yaml"], folder, env=environment
    )
    assert "wcst/bundle/profiles" in output
    assert output.splitlines()[-1] == "The report is results/smoke/report.html"
    ours, theirs = smoke.files("tables", "figures"), Project(folder).files("tables", "figures")
    compared = [name for name in theirs if "claims" not in name]  # Those speak of the other experiments too.
    assert {"tables/preference.csv", "figures/preference.png"} <= set(compared)
    assert [name for name in compared if ours[name] != theirs[name]] == []


def test_help_imports_nothing_heavy(tmp_path):
    imported = run([sys.executable, "-X", "importtime", "-m", "wcst", "--help"], tmp_path)
    assert "reproduce" in imported
    assert not [name for name in ("numpy", "pydantic", "snakemake", "torch") if f" {name}\n" in imported]


def test_the_public_names_exist_and_are_documented():
    manual = Path(REPOSITORY, "docs/library.md").read_text()
    for name in wcst.__all__:
        # A dataclass without a docstring gets its signature for one.
        assert not (getattr(wcst, name).__doc__ or f"{name}(").startswith(f"{name}("), name
        assert re.search(rf"`(wcst\.)?{name}\b", manual), name
