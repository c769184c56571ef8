"""The record beside each result: `<result>.prov.json`."""

from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from wcst.data.folders import files_under
from wcst.engine.provenance.gathered import GATHERED, gathered, gathered_record
from wcst.files import check_format, digest, read_json, sha256, write_json

FORMAT = 3
FILE_FORMAT = 1
"""The version of the columns and layout of the result that a record describes."""
SUFFIX = ".prov.json"
WORK = ".work"
"""In a study's folder, what is no result: saved state, and what a run tells its jobs."""
DISPLACED = "displaced"
"""In a study's folder: files that wcst did not make, or that were edited, and lay where a result belongs."""
PLACES = "places.json"
"""In `WORK`: where the study's sources and its store last were, by config key. Records hold no paths."""
STUDY = "study.json"
"""In `WORK`: the whole config behind the report, with nothing of this machine in it."""
Record = dict[str, Any]
_NEEDED = {
    *("path", "sha256", "bytes", "faces", "key", "rule", "job", "settings", "modules", "code"),
    *("inputs", "input_keys", "sources", "behind", "kept"),
    *("git", "packages", "device", "precision", "threads", "slurm_job_id", "started", "seconds"),
}
_ADDED_AFTER_FORMAT_1 = {"loaded", "outside", "reused", "temporary", "trains", "own_code"}


def record_path(result: Path) -> Path:
    return result.with_name(result.name + SUFFIX)


def result_path(path: Path) -> Path:
    """The result that a path means, whether it names the result or its record."""
    return path.with_name(path.name.removesuffix(SUFFIX)) if path.name else path


def written_record(result: Path) -> Any:
    """As it is stored, whatever its version: beside the result, or else in a compact export's one file."""
    return read_json(path) if (path := record_path(result)).exists() else gathered_record(result)


def recorded(root: Path, pattern: str) -> list[Path]:
    """The results in a study's folder that match and have a record, whether they are there or not."""
    beside = map(result_path, root.glob(pattern + SUFFIX))
    listed = (root / path for path in gathered(root) if _matches(path, pattern))
    return sorted({*beside, *listed})


def _matches(path: str, pattern: str) -> bool:
    """As `glob` does, where a single star stays within its folder."""
    deep_enough = "**" in pattern or path.count("/") == pattern.count("/")
    return deep_enough and fnmatch(path, pattern.replace("**/", ""))


def scatter(root: Path) -> None:
    """Give each result of a compact export its own record again, since a run replaces them one by one."""
    for result in (root / path for path in gathered(root)):
        if not record_path(result).exists():
            write_json(record_path(result), gathered_record(result))
    (root / GATHERED).unlink(missing_ok=True)


def read_record(result: Path) -> Record | None:
    """None if the record is missing or damaged."""
    try:
        record = written_record(result)
        found, of_file = int(record["format"]), int(record["file_format"])
    except (OSError, ValueError, KeyError, TypeError):
        return None
    check_format(record_path(result), found, FORMAT)
    check_format(result, of_file, FILE_FORMAT)
    try:
        paths = [record["path"], *(used["path"] for used in record["inputs"])]
        paths += [*record.get("own_code", {}), *record.get("own_code", {}).values()]
        # Records come from other people too, and must not point outside their study.
        inside = not any(path.startswith("/") or ".." in path.split("/") for path in paths)
    except (KeyError, TypeError, AttributeError):
        return None
    if not inside or not record.keys() >= _NEEDED:
        return None
    if found == 1:
        record |= {"loaded": {}, "outside": [], "reused": None, "temporary": False}
        record["kept"] = [entry | {"loaded": {}} for entry in record["kept"]]
        record["trains"] = "optimizer" in record["settings"]
    if found < 3:
        record["own_code"] = {}
    return record if record.keys() >= _ADDED_AFTER_FORMAT_1 else None


def key_of(recipe: Record) -> str:
    """The key of a job or of a record. Times, paths, devices and versions play no part."""
    return digest([recipe["code"], recipe["settings"], source_hashes(recipe), recipe["input_keys"]])[:32]


def source_hashes(recipe: Record) -> dict[str, str]:
    return {role: source["sha256"] for role, source in recipe["sources"].items()}


def is_final(path: str) -> bool:
    """Tables, figures and the report are made again when missing; other files only when needed."""
    return path.startswith(("tables/", "figures/")) or path == "report.html"


def contents(result: Path) -> dict[str, Any]:
    """The `sha256` and `bytes` of a file, or of a folder that a rule has for its output."""
    if not result.is_dir():
        return {"sha256": sha256(result), "bytes": result.stat().st_size}
    files = files_under(result)
    hashes = {file.relative_to(result).as_posix(): sha256(file) for file in files}
    return {"sha256": digest(hashes), "bytes": sum(file.stat().st_size for file in files)}


def file_problem(file: Path, record: Record) -> str | None:
    if not file.exists():
        return "missing"
    found = contents(file)
    if found["bytes"] < record["bytes"]:
        return f"truncated or edited: {found['bytes']:,} of {record['bytes']:,} bytes"
    return "edited" if found["sha256"] != record["sha256"] else None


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
        for result in recorded(root, pattern):
            if record := read_record(result):
                for source in standing(record)["behind"]["sources"]:
                    if (source["key"], source["name"]) == (key, name):
                        return source
    return None
