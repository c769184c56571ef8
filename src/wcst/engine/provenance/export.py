"""A study's figures, tables and report, with every record behind them, in a folder that can travel."""

import shutil
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from wcst.engine.provenance.chain import chain
from wcst.engine.provenance.crate import describe
from wcst.engine.provenance.gathered import write_gathered
from wcst.engine.provenance.manifest import Manifest, write_manifest
from wcst.engine.provenance.own_code import code_for_export
from wcst.engine.provenance.paths import absolute_path_in, local_folders, without_paths
from wcst.engine.provenance.pictures import free_of_pictures
from wcst.engine.provenance.records import (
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
from wcst.engine.provenance.verify import record_problems
from wcst.errors import InputError
from wcst.files import read_json, sha256
from wcst.home import Home

MAY_SHOW_FACES, MAY_HOLD_PICTURES = "may show faces", "not known to be free of pictures"
NAMES_A_PATH = "names a path of this machine"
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
    is_free, local = free_of_pictures(records), local_folders(root)

    def why_withheld(path: str, file: Path) -> str | None:
        if any(fnmatch(path, pattern) for pattern in leave_out):
            return "left out on request"
        content = file.read_bytes() if file.is_file() and not paths else b""
        return NAMES_A_PATH if any(folder in content for folder in local) else None

    def why_left_out(path: str, record: Record) -> str | None:
        if reason := _why_never_included(record, compact):
            return reason
        if not faces and not is_free(path):
            return MAY_SHOW_FACES if record["faces"] else MAY_HOLD_PICTURES
        return why_withheld(path, root / path)

    reasons = {path: why_left_out(path, record) for path, record in records.items()}
    code = dict(code_for_export(root, records.values()))
    reasons |= {path: why_withheld(path, file) for path, file in code.items()}
    left_out = {path: why for path, why in reasons.items() if why}
    included = [path for path in records if path not in left_out]
    for path, record in records.items():
        problem = next(record_problems(record, records), None)
        if problem := problem or (None if path in left_out else file_problem(root / path, record)):
            raise InputError(f"{root / path}: {problem}. Delete it, and run the study again.")
        given = {name: value for name, value in record["settings"].items() if name not in _WORDS}
        if not paths and (found := absolute_path_in(given)):
            raise InputError(f"The settings of {path} hold the path {found}. Allow that with --paths.")

    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
        folder = Path(scratch, "export")
        for path in included:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(root / path, folder / path)
        write_gathered(folder, (written_record(root / path) for path in records))
        if not compact:
            scatter(folder)
        code = {path: file for path, file in code.items() if path not in left_out}
        to_rerun = _write_for_rerun(root, folder, code, paths)
        commits = sorted({commit for record in records.values() if (commit := record["git"]["commit"])})
        write_manifest(folder, manifest := Manifest(included, left_out, commits, to_rerun))
        describe(folder, records["report.html"]["settings"]["name"], records, manifest, compact)
        if target.exists():
            for made in folder.iterdir():
                shutil.move(made, target)
        else:
            folder.rename(target)
    return included, left_out


def _write_for_rerun(root: Path, folder: Path, code: dict[str, Path], paths: bool) -> dict[str, str]:
    """The environment, the user's code, and the study as it was run to its end."""
    shutil.copytree(Home.installed().folder / "envs", folder / "envs")
    for path, file in code.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / path)
    if (root / WORK / STUDY).is_file():
        study = without_paths(read_json(root / WORK / STUDY))
        models = study["architectures"], study["sweep"], study["audit"]["model"], study["audit"]["embedding"]
        if not paths and (found := absolute_path_in(models)):
            raise InputError(f"The study's models hold the path {found}. Allow that with --paths.")
        text = yaml.safe_dump(study, sort_keys=False, allow_unicode=True, default_flow_style=None)
        (folder / "study.yaml").write_text(text, encoding="utf-8")
    files = sorted([*folder.glob("envs/*"), *folder.glob("study.yaml"), *(folder / path for path in code)])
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


def _why_never_included(record: Record, compact: bool) -> str | None:
    path = record["path"]
    if is_final(path):
        return None
    if path.endswith(".safetensors"):
        return "weights"
    if path.startswith(("data/", "splits/")):
        return "data"
    if not path.endswith(".csv") or record["bytes"] > _SMALL_TABLE:
        return "large intermediate results"
    return "single jobs' tables" if compact else None
