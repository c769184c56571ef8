"""The record beside each result: `<result>.prov.json`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from wcst.files import check_format, read_json

FORMAT = 1
FILE_FORMAT = 1
"""The version of the columns and layout of the result that a record describes."""
SUFFIX = ".prov.json"
Record = dict[str, Any]
_NEEDED = {
    *("path", "sha256", "bytes", "faces", "key", "rule", "job", "settings", "modules", "code"),
    *("inputs", "input_keys", "sources", "behind", "kept"),
    *("git", "packages", "device", "precision", "threads", "slurm_job_id", "started", "seconds"),
}


def record_path(result: Path) -> Path:
    return result.with_name(result.name + SUFFIX)


def result_path(path: Path) -> Path:
    """The result that a path means, whether it names the result or its record."""
    return path.with_name(path.name.removesuffix(SUFFIX)) if path.name else path


def read_record(result: Path) -> Record | None:
    """None if the record is missing or damaged."""
    try:
        record = read_json(record_path(result))
        found, of_file = int(record["format"]), int(record["file_format"])
    except (OSError, ValueError, KeyError, TypeError):
        return None
    check_format(record_path(result), found, FORMAT)
    check_format(result, of_file, FILE_FORMAT)
    try:
        paths = [record["path"], *(used["path"] for used in record["inputs"])]
        # Records come from other people too, and must not point outside their study.
        inside = not any(path.startswith("/") or ".." in path.split("/") for path in paths)
    except (KeyError, TypeError, AttributeError):
        return None
    return record if inside and record.keys() >= _NEEDED else None


def standing(record: Record) -> Record:
    """The key and recipe that a result counts as: those it was made by, or those it was last kept for."""
    return record["kept"][-1] if record.get("kept") else record


def keys_of(record: Record) -> set[str]:
    """Every key that a result is good for, so that undoing a kept change remakes nothing."""
    return {recipe["key"] for recipe in (record, *record["kept"])}


def changed_inputs(record: Record, current: Callable[[str], Record | None]) -> list[str]:
    """The inputs whose `current` record has another hash. One that has no record is not known to differ."""
    return [
        used["path"]
        for used in record["inputs"]
        if (current(used["path"]) or used)["sha256"] != used["sha256"]
    ]


def study_folder(result: Path, record: Record) -> Path:
    depth = len(Path(record["path"]).parts)
    parents = result.absolute().parents
    return parents[min(depth, len(parents)) - 1]


def recorded_source(root: Path, key: str, name: str) -> dict[str, str] | None:
    """A source's hash as the study's records last saw it."""
    for pattern in ("data/*/images.h5", "tables/datasets.csv", "tables/*.csv"):
        for path in sorted(root.glob(pattern + SUFFIX)):
            if record := read_record(result_path(path)):
                for source in standing(record)["behind"]["sources"]:
                    if (source["key"], source["name"]) == (key, name):
                        return source
    return None
