"""`wcst export`: a study's figures, tables and report, with every record behind them, in a new folder."""

import shutil
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from wcst.engine.provenance.chain import chain
from wcst.engine.provenance.crate import write_crate
from wcst.engine.provenance.gathered import write_gathered
from wcst.engine.provenance.manifest import Manifest, write_manifest
from wcst.engine.provenance.own_code import code_for_export
from wcst.engine.provenance.paths import OF_THE_MACHINE, local_folders, outside_path_in, without_paths
from wcst.engine.provenance.pictures import free_of_pictures
from wcst.engine.provenance.private import may_be_ignored, naming_images, without_private_parts
from wcst.engine.provenance.records import (
    LAST_STUDY,
    STUDY,
    WORK,
    Record,
    file_problem,
    is_final,
    read_record,
    recorded,
    unpack_gathered,
    written_record,
)
from wcst.engine.provenance.verify import record_problems
from wcst.errors import InputError
from wcst.files import read_json, sha256
from wcst.home import Home

MAY_SHOW_FACES = "may show faces"
MAY_HOLD_PICTURES = "not known to be free of images"
NAMES_A_PATH = "names a path of this machine"
NAMES_IMAGES = "names your images or patients"
IGNORED_BY_GIT = "git ignores it, or it is gone"
_LARGEST_SMALL_TABLE = 1 << 20
# These settings hold words from the user's data, such as class names, which may look like paths.
_SETTINGS_OF_WORDS = ("labels", "context", "cues", "cue_set", "outside", "datasets")


def export(
    root: Path,
    target: Path,
    *,
    faces: bool = False,
    paths: bool = False,
    private: bool = False,
    leave_out: Sequence[str] = (),
    compact: bool = False,
    unfinished: bool = False,
) -> Manifest:
    """Export the study in `root`.

    `faces` allows results that may hold pictures, and `paths` those that name a path of this machine.
    `private` allows the hashes of variables, code that git ignores, and tables that name the user's images.
    A `compact` export has the final results alone, and all records in one file.
    An `unfinished` one has whatever jobs have finished, from which the study can go on elsewhere.
    """
    if compact and unfinished:
        raise InputError("A study cannot go on without the jobs' own tables. Leave out --compact.")
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise InputError(f"{target} is not an empty folder. Name a new one, so that nothing is overwritten.")
    records = _all_records(root) if unfinished else _records_behind_report(root)
    study = _settings(root / WORK / (LAST_STUDY if unfinished else STUDY))
    code = list(code_for_export(root, records.values()))

    left_out = {}
    is_free_of_pictures = free_of_pictures(records)
    private_folders = set() if paths else local_folders(root, records.values())
    naming = set() if private else naming_images(root, records)
    for path, record in records.items():
        if reason := _why_never_included(record, compact):
            left_out[path] = reason
        elif not faces and not is_free_of_pictures(path):
            left_out[path] = MAY_SHOW_FACES if record["faces"] else MAY_HOLD_PICTURES
        elif path in naming:
            left_out[path] = NAMES_IMAGES
        elif reason := _why_withheld(path, root / path, leave_out, private_folders):
            left_out[path] = reason
    for path, file, own_name in code:
        if own_name and not private and may_be_ignored(own_name, root.absolute().parent.parent):
            left_out[path] = IGNORED_BY_GIT
        elif reason := _why_withheld(path, file, leave_out, private_folders):
            left_out[path] = reason
    included = [path for path in records if path not in left_out]
    _check(root, records, left_out, allow_paths=paths)

    # It is built beside the target, so that a refusal or a full disk leaves no half export.
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
        folder = Path(scratch, "export")
        _copy({path: root / path for path in included}, folder)
        as_written = (written_record(root / path) for path in records)
        write_gathered(folder, (without_private_parts(record, private, paths) for record in as_written))
        if not compact:
            unpack_gathered(folder)
        included_code = {path: file for path, file, _ in code if path not in left_out}
        to_rerun = _write_for_rerun(study, folder, included_code, allow_paths=paths)
        commits = sorted({record["git"]["commit"] for record in records.values()} - {None})
        manifest = Manifest(included, left_out, commits, to_rerun)
        write_manifest(folder, manifest)
        name = root.absolute().name if unfinished else records["report.html"]["settings"]["name"]
        write_crate(folder, name, records, manifest, compact)
        _move(folder, target)
    return manifest


def _records_behind_report(root: Path) -> dict[str, Record]:
    records = {}
    for path, record in chain(root, ["report.html"]).items():
        if record:
            records[path] = record
        elif path == "report.html":
            raise InputError(f"{root} has no report yet. Run the study to its end, or give --unfinished.")
        else:
            raise InputError(
                f"{root / path} has no record here. Export where the study ran, or copy its records."
            )
    # A job's other outputs, such as a run's weights, may be read by nothing.
    jobs = {(record["rule"], record["job"]) for record in records.values()}
    for other in filter(None, map(read_record, recorded(root, "[!.]*/**/*"))):
        if (other["rule"], other["job"]) in jobs:
            records.setdefault(other["path"], other)
    return records


def _all_records(root: Path) -> dict[str, Record]:
    records = filter(None, map(read_record, recorded(root, "[!.]*/**/*")))
    if not (found := {record["path"]: record for record in records}):
        raise InputError(f"{root} holds no finished job. Run the study first.")
    return found


def _settings(file: Path) -> dict[str, Any] | None:
    """Those that a run left in its folder, with nothing of this machine."""
    if not file.is_file():
        return None
    return without_paths({key: value for key, value in read_json(file).items() if key not in OF_THE_MACHINE})


def _why_never_included(record: Record, compact: bool) -> str | None:
    path = record["path"]
    if is_final(path):
        return None
    if path.endswith(".safetensors"):
        return "weights"
    is_a_split = record.get("outputs", {}).get("split") == path
    if is_a_split or path.startswith(("data/", "splits/", "audit/")):
        return "data"
    if not path.endswith(".csv") or record["bytes"] > _LARGEST_SMALL_TABLE:
        return "large intermediate results"
    return "single jobs' tables" if compact else None


def _why_withheld(path: str, file: Path, leave_out: Sequence[str], private_folders: set[bytes]) -> str | None:
    if any(fnmatch(path, pattern) for pattern in leave_out):
        return "left out on request"
    if private_folders and file.is_file():
        content = file.read_bytes()
        if any(folder in content for folder in private_folders):
            return NAMES_A_PATH
    return None


def _check(root: Path, records: dict[str, Record], left_out: dict[str, str], allow_paths: bool) -> None:
    """Refuse a study that would not verify, or whose records would give away a path."""
    for path, record in records.items():
        problem = next(record_problems(record, records), None)
        if not problem and path not in left_out:
            problem = file_problem(root / path, record)
        if problem:
            raise InputError(f"{root / path}: {problem}. Delete it, and run the study again.")
        settings = {
            name: value for name, value in record["settings"].items() if name not in _SETTINGS_OF_WORDS
        }
        if not allow_paths and (found := outside_path_in([settings, record["modules"]])):
            raise InputError(f"The settings of {path} hold the path {found}. Allow that with --paths.")


def _write_for_rerun(
    study: dict[str, Any] | None, folder: Path, code: dict[str, Path], allow_paths: bool
) -> dict[str, str]:
    """Write the environment, the user's code and the study's settings. Returns each file's sha256."""
    shutil.copytree(Home.installed().folder / "envs", folder / "envs")
    _copy(code, folder)
    if study:
        models = [
            study["architectures"],
            study["sweep"],
            study["audit"]["model"],
            study["audit"]["embedding"],
        ]
        if not allow_paths and (found := outside_path_in(models)):
            raise InputError(f"The study's models hold the path {found}. Allow that with --paths.")
        text = yaml.safe_dump(study, sort_keys=False, allow_unicode=True, default_flow_style=None)
        (folder / "study.yaml").write_text(text, encoding="utf-8")
    files = sorted([*folder.glob("envs/*"), *folder.glob("study.yaml"), *(folder / path for path in code)])
    return {file.relative_to(folder).as_posix(): sha256(file) for file in files}


def _copy(files: dict[str, Path], folder: Path) -> None:
    """`files` are by the paths that they get in `folder`."""
    for path, file in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / path)


def _move(folder: Path, target: Path) -> None:
    if not target.exists():
        folder.rename(target)
        return
    for made in folder.iterdir():  # The empty folder may be someone's working folder, so it stays.
        shutil.move(made, target)
