"""What an export keeps back unless it is asked: secrets, and the names of a user's images and patients."""

import copy
import csv
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from wcst.engine.provenance.records import Record, loaded_in
from wcst.engine.staleness.unlisted import GONE, Entry, is_outside, without_outside_folders

_COLUMNS_OF_NAMES = {"source", "file", "group"}
_COLUMNS_OF_SUMMARIES = {"flips", "worst_group"}  # Beside these, `source` and `group` name classes.
_READING_USERS_IMAGES = [
    f"scripts.{name}"
    for name in ("prepare_table", "prepare_folders", "prepare_arrays", "audit_model", "list_pictures")
]
_FIRST_REPORTS_WITHOUT_NAMES = 4


def naming_images(root: Path, records: Mapping[str, Record]) -> set[str]:
    """The tables that name a user's own images or patients, and the reports that show such a table."""
    if not any(name in _READING_USERS_IMAGES for record in records.values() for name in record["modules"]):
        return set()
    naming = {path for path in records if path.endswith(".csv") and _has_names(root / path)}
    report = records["report.html"]
    shows_pictures = report["faces"] or report["settings"].get("report", {}).get("faces")
    if naming & {used["path"] for used in report["inputs"]} and (
        shows_pictures or report["format"] < _FIRST_REPORTS_WITHOUT_NAMES
    ):
        naming.add("report.html")
    return naming


def _has_names(table: Path) -> bool:
    if not table.is_file():
        return False
    with table.open(encoding="utf-8", errors="replace", newline="") as file:
        rows = csv.reader(file)
        columns = set(next(rows, []))
        has_names = columns & _COLUMNS_OF_NAMES and not columns & _COLUMNS_OF_SUMMARIES
        return bool(has_names) and next(rows, None) is not None


def may_be_ignored(name: str, project: Path) -> bool:
    """Whether git ignores a file of the user's code, or that cannot be told since the file is gone."""
    found = (Path(folder, name).resolve() for folder in (str(project), *sys.path))
    file = next(filter(Path.is_file, found), None)
    if file is None:
        return True
    if not any((folder / ".git").exists() for folder in file.parents):
        return False
    try:
        asked = subprocess.run(
            ["git", "check-ignore", "--quiet", file.name], cwd=file.parent, capture_output=True
        )
    except OSError:
        return True
    return asked.returncode != 1  # Anything but a plain no.


def without_private_parts(record: Record, variables: bool, paths: bool) -> Record:
    """A copy of a record. It has the hashes of `variables`, and `paths` outside the project, only if told so.

    Neither is part of the record's key, so it still verifies.
    """
    record = copy.deepcopy(record)
    for loaded in loaded_in(record):
        entries = list(loaded.items())
        loaded.clear()
        loaded.update(_entry_for_export(name, entry, variables, paths) for name, entry in entries)
    if not paths:
        for used in record.get("outside", []):
            used["path"] = without_outside_folders(used["path"])
        for recipe in record["kept"]:
            recipe["changes"] = [
                " ".join(map(without_outside_folders, line.split(" "))) for line in recipe["changes"]
            ]
    return record


def _entry_for_export(name: str, entry: Entry, variables: bool, paths: bool) -> tuple[str, Entry]:
    if entry.get("kind") == "variable":
        is_shown = variables or entry["fingerprint"] == GONE
        return name, entry if is_shown else entry | {"fingerprint": None, "withheld": True}
    if paths or not entry["file"] or not is_outside(entry["file"]):
        return name, entry
    shown = without_outside_folders(entry["file"])
    kept = {key: entry[key] for key in ("kind", "fingerprint") if key in entry}
    return name.replace(entry["file"], shown), kept | {"file": shown, "withheld": True}
