"""The record beside each result, `<result>.prov.json`. docs/provenance.md lists its fields.

A *recipe* is the part of a record that its key follows from: `code`, `settings`, `sources` and `input_keys`.
A record holds the recipe that made its result, and under `kept` one more for each `wcst keep`.
"""

from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from wcst.data.folders import files_under
from wcst.engine.provenance.gathered import GATHERED, gathered, gathered_record
from wcst.files import check_format, digest, read_json, sha256, write_json

FORMAT = 4
FILE_FORMAT = 1
"""The version of the columns and layout of the result that a record describes."""
SUFFIX = ".prov.json"
DISPLACED = "displaced"
"""In a study's folder: files that wcst did not make, or that were edited, and lay where a result belongs."""
OUTDATED = ".outdated"
"""In a study's folder: results that the study no longer has, and whose inputs have changed."""
WORK = ".work"
"""In a study's folder: what is no result, such as saved state and what a run tells its jobs."""
PLACES = "places.json"
"""In `WORK`: where the study's sources and its store last were, by config key. Records hold no paths."""
STUDY = "study.json"
"""In `WORK`: the whole config behind the report, with nothing of this machine in it."""
LAST_STUDY = "last_study.json"
"""In `WORK`: the whole config of the last run, finished or not, with this machine's paths."""
SIDE_FILES = "side_files.json"
"""In `WORK`: the logs and benchmarks that lie among the results, and need no record."""

Record = dict[str, Any]

_FIELDS_OF_FORMAT_1 = {
    *("path", "sha256", "bytes", "faces", "key", "rule", "job", "settings", "modules", "code"),
    *("inputs", "input_keys", "sources", "behind", "kept"),
    *("git", "packages", "device", "precision", "threads", "slurm_job_id", "started", "seconds"),
}
_LATER_FIELDS = {
    "loaded",
    "outside",
    "reused",
    "temporary",
    "trains",
    "own_code",
    "peak_memory_mb",
    "peak_gpu_memory_mb",
}


def record_path(result: Path) -> Path:
    return result.with_name(result.name + SUFFIX)


def result_path(path: Path) -> Path:
    """The result that a path means, whether it names the result or its record."""
    return path.with_name(path.name.removesuffix(SUFFIX)) if path.name else path


def read_record(result: Path) -> Record | None:
    """A result's record with all of today's fields, or None if it is missing or damaged."""
    try:
        record = written_record(result)
        record_format = int(record["format"])
        file_format = int(record["file_format"])
    except (OSError, ValueError, KeyError, TypeError):
        return None
    check_format(record_path(result), record_format, FORMAT)
    check_format(result, file_format, FILE_FORMAT)
    if not record.keys() >= _FIELDS_OF_FORMAT_1 or not _stays_in_its_study(record):
        return None
    if record_format == 1:
        record |= {"loaded": {}, "outside": [], "reused": None, "temporary": False}
        record["kept"] = [recipe | {"loaded": {}} for recipe in record["kept"]]
        record["trains"] = "optimizer" in record["settings"]
    if record_format < 3:
        record["own_code"] = {}
    if record_format < 4:
        record |= {"peak_memory_mb": None, "peak_gpu_memory_mb": None}
        _mark_cached_files(record)
    return record if record.keys() >= _LATER_FIELDS else None


def _mark_cached_files(record: Record) -> None:
    """Up to format 3, only its path said that a file was in a library's cache."""
    for loaded in loaded_in(record):
        for entry in loaded.values():
            if entry.get("kind") == "file" and ".cache" in Path(entry["file"]).parts:
                entry["cached"] = True


def loaded_in(record: Record) -> list[dict[str, Any]]:
    """Each place in a record that lists what a job loaded beyond its key."""
    holders = [holder for recipe in recipes(record) for holder in (recipe, recipe.get("behind", {}))]
    return [holder["loaded"] for holder in holders if "loaded" in holder]


def _stays_in_its_study(record: Record) -> bool:
    """Records come from other people too, so none may point to a file outside its study's folder."""
    try:
        own_code = record.get("own_code", {})
        paths = [record["path"], *(used["path"] for used in record["inputs"]), *own_code, *own_code.values()]
        return not any(path.startswith("/") or ".." in path.split("/") for path in paths)
    except (KeyError, TypeError, AttributeError):
        return False


def written_record(result: Path) -> Any:
    """A record just as it is stored: beside its result, or else in a compact export's one file."""
    path = record_path(result)
    return read_json(path) if path.exists() else gathered_record(result)


def recorded(root: Path, pattern: str) -> list[Path]:
    """The results in a study's folder that match a glob and have a record, even if their files are gone."""
    with_own_record = map(result_path, root.glob(pattern + SUFFIX))
    in_compact_export = (root / path for path in gathered(root) if _matches(path, pattern))
    return sorted({*with_own_record, *in_compact_export})


def _matches(path: str, pattern: str) -> bool:
    """Match as `glob` does, where a single star stays within its folder."""
    is_at_the_right_depth = "**" in pattern or path.count("/") == pattern.count("/")
    return is_at_the_right_depth and fnmatch(path, pattern.replace("**/", ""))


def unpack_gathered(root: Path) -> None:
    """Give each result of a compact export its own record again, since a run replaces them one by one."""
    for path in gathered(root):
        result = root / path
        if not record_path(result).exists():
            write_json(record_path(result), gathered_record(result))
    (root / GATHERED).unlink(missing_ok=True)


def key_of(recipe: Record) -> str:
    """The key of a recipe. Times, paths, devices and versions play no part in it."""
    return digest([recipe["code"], recipe["settings"], source_hashes(recipe), recipe["input_keys"]])[:32]


def source_hashes(recipe: Record) -> dict[str, str]:
    return {role: source["sha256"] for role, source in recipe["sources"].items()}


def recipes(record: Record) -> list[Record]:
    """The recipe that made a result, then each one that it was kept for."""
    return [record, *record["kept"]]


def effective_recipe(record: Record) -> Record:
    """The recipe that a result counts as: the last that it was kept for, or else the one that made it."""
    return record["kept"][-1] if record.get("kept") else record


def valid_keys(record: Record) -> set[str]:
    """Every key that a result is good for, so that undoing a change after `wcst keep` remakes nothing."""
    return {recipe["key"] for recipe in recipes(record)}


def is_final(path: str) -> bool:
    """Tables, figures and the report are made again when missing; other files only when a job needs them."""
    return path.startswith(("tables/", "figures/")) or path == "report.html"


def contents(result: Path) -> dict[str, Any]:
    """The `sha256` and `bytes` of a file, or of a folder that a rule has for its output."""
    if not result.is_dir():
        return {"sha256": sha256(result), "bytes": result.stat().st_size}
    files = files_under(result)
    hashes = {file.relative_to(result).as_posix(): sha256(file) for file in files}
    return {"sha256": digest(hashes), "bytes": sum(file.stat().st_size for file in files)}


def file_problem(file: Path, record: Record) -> str | None:
    """How a file differs from what its record says, in words, or None if it does not."""
    if not file.exists():
        return "missing"
    found = contents(file)
    if found["bytes"] < record["bytes"]:
        return f"truncated or edited: {found['bytes']:,} of {record['bytes']:,} bytes"
    return "edited" if found["sha256"] != record["sha256"] else None


def is_as_recorded(result: Path) -> bool:
    record = read_record(result)
    return record is not None and not file_problem(result, record)


def changed_inputs(record: Record, current_record: Callable[[str], Record | None]) -> list[str]:
    """The inputs that have other contents now, by their records. One without a record counts as the same."""
    changed = []
    for used in record["inputs"]:
        current = current_record(used["path"])
        if current and current["sha256"] != used["sha256"]:
            changed.append(used["path"])
    return changed


def study_folder(result: Path, record: Record) -> Path:
    """The folder from which a record tells its paths."""
    depth = len(Path(record["path"]).parts)
    parents = result.absolute().parents
    return parents[min(depth, len(parents)) - 1]


def recorded_source(root: Path, key: str, name: str) -> dict[str, str] | None:
    """A source's key, name and hash, as the study's records last saw it."""
    for pattern in ("data/*/images.h5", "tables/datasets.csv", "tables/*.csv"):
        for record in filter(None, map(read_record, recorded(root, pattern))):
            for source in effective_recipe(record)["behind"]["sources"]:
                if source["key"] == key and source["name"] == name:
                    return source
    return None


def last_places(root: Path) -> dict[str, str]:
    """Where a study's sources and its store were when it last ran here, by config key."""
    try:
        return read_json(root / WORK / PLACES)
    except (OSError, ValueError):
        return {}


def side_files(root: Path) -> list[str]:
    """The logs and benchmarks in a study's folder, other than those under `logs/`."""
    try:
        return read_json(root / WORK / SIDE_FILES)
    except (OSError, ValueError):
        return []
