"""A study's figures, tables and report, with every record behind them, in a folder that can travel."""

import json
import re
import shutil
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from wcst.errors import InputError
from wcst.files import read_json, sha256
from wcst.home import Home
from wcst.provenance.chain import chain
from wcst.provenance.crate import describe
from wcst.provenance.gathered import write_gathered
from wcst.provenance.manifest import Manifest, write_manifest
from wcst.provenance.records import (
    STUDY,
    WORK,
    Record,
    file_problem,
    is_final,
    read_record,
    recorded,
    scatter,
    written_record,
)
from wcst.provenance.verify import record_problems

_ABSOLUTE = re.compile(r'"((?:/[^/"]+/|~/|[A-Za-z]:\\\\)[^"]*)"')
_SMALL_TABLE = 1 << 20
_WORDS = ("labels", "context", "cues", "cue_set", "outside", "datasets")  # Of the data, however they look.


def export(
    root: Path,
    target: Path,
    *,
    faces: bool = False,
    paths: bool = False,
    leave_out: Sequence[str] = (),
    compact: bool = False,
) -> tuple[list[str], dict[str, str]]:
    """Return what was included, and what was left out and why.

    A `compact` export has the final results alone, and all records in one file.
    """
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise InputError(f"{target} is not an empty folder. Name a new one, so that nothing is overwritten.")
    records = _whole_chain(root)
    reasons = {path: _reason(record, faces, leave_out, compact) for path, record in records.items()}
    left_out = {path: why for path, why in reasons.items() if why}
    included = [path for path in records if path not in left_out]
    for path, record in records.items():
        problem = next(record_problems(record, records), None)
        if problem := problem or (None if path in left_out else file_problem(root / path, record)):
            raise InputError(f"{root / path}: {problem}. Delete it, and run the study again.")
        given = {name: value for name, value in record["settings"].items() if name not in _WORDS}
        if not paths and (found := _ABSOLUTE.search(json.dumps(given))):
            raise InputError(f"The settings of {path} hold the path {found[1]}. Allow that with --paths.")

    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
        folder = Path(scratch, "export")
        for path in included:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(root / path, folder / path)
        write_gathered(folder, (written_record(root / path) for path in records))
        if not compact:
            scatter(folder)
        to_rerun = _write_for_rerun(root, folder, paths)
        commits = sorted({commit for record in records.values() if (commit := record["git"]["commit"])})
        write_manifest(folder, manifest := Manifest(included, left_out, commits, to_rerun))
        describe(folder, records["report.html"]["settings"]["name"], records, manifest, compact)
        if target.exists():
            for made in folder.iterdir():
                shutil.move(made, target)
        else:
            folder.rename(target)
    return included, left_out


def _write_for_rerun(root: Path, folder: Path, paths: bool) -> dict[str, str]:
    """The environment, and the study as it was run to its end, which 194a81d did not note."""
    shutil.copytree(Home.installed().folder / "envs", folder / "envs")
    if (root / WORK / STUDY).is_file():
        study = read_json(root / WORK / STUDY)
        if not paths and (found := _ABSOLUTE.search(json.dumps(study["architectures"]))):
            raise InputError(f"The study's architectures hold the path {found[1]}. Allow that with --paths.")
        text = yaml.safe_dump(study, sort_keys=False, allow_unicode=True, default_flow_style=None)
        (folder / "study.yaml").write_text(text, encoding="utf-8")
    files = sorted([*folder.glob("envs/*"), *folder.glob("study.yaml")])
    return {file.relative_to(folder).as_posix(): sha256(file) for file in files}


def _whole_chain(root: Path) -> dict[str, Record]:
    records = chain(root, ["report.html"])
    if not records["report.html"]:
        raise InputError(f"{root} has no report yet. Run the study to its end first.")
    if absent := [path for path, record in records.items() if not record]:
        raise InputError(
            f"{root / absent[0]} has no record here. Export where the study ran, or copy its records."
        )
    found = {path: record for path, record in records.items() if record}
    # A job's other outputs, such as a run's weights, may be read by nothing.
    jobs = {(record["rule"], record["job"]) for record in found.values()}
    for result in recorded(root, "[!.]*/**/*"):
        if (other := read_record(result)) and (other["rule"], other["job"]) in jobs:
            found.setdefault(other["path"], other)
    return found


def _reason(record: Record, faces: bool, patterns: Sequence[str], compact: bool) -> str | None:
    path = record["path"]
    if not is_final(path):
        if path.endswith(".safetensors"):
            return "weights"
        if path.startswith(("data/", "splits/")):
            return "data"
        if not path.endswith(".csv") or record["bytes"] > _SMALL_TABLE:
            return "large intermediate results"
        if compact:
            return "single jobs' tables"
    if record["faces"] and not faces:
        return "may show faces"
    return "left out on request" if any(fnmatch(path, pattern) for pattern in patterns) else None
