"""The records behind a result, back to its sources."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from wcst.engine.provenance.records import SUFFIX, Record, read_record, recorded, result_path, study_folder
from wcst.errors import InputError
from wcst.figures.stamp import stamped_key


@dataclass(frozen=True)
class Located:
    root: Path
    record: Record


def chain(root: Path, paths: Iterable[str]) -> dict[str, Record | None]:
    """The record of each path and of all behind it. None stands for one that is not here."""
    found: dict[str, Record | None] = {}
    waiting = list(paths)
    for path in waiting:
        if path not in found:
            found[path] = record = _seen_from(root, path)
            waiting += [used["path"] for used in record["inputs"]] if record else []
    return found


def _seen_from(root: Path, path: str) -> Record | None:
    """A result outside any study reaches into one, whose records tell their paths from its own folder."""
    record = read_record(root / path)
    if not record or not path.endswith("/" + record["path"]):
        return record
    folder = path.removesuffix(record["path"])
    inputs = [used | {"path": folder + used["path"]} for used in record["inputs"]]
    return record | {"path": path, "inputs": inputs}


def locate(file: Path, within: Path | None = None) -> Located:
    """A file's record: the one beside it, or for a stray figure the one that has the key inside it."""
    file = result_path(file)
    if file.name and (record := read_record(file)):
        return Located(study_folder(file, record), record)
    if file.is_dir():
        raise InputError(f"{file} is a folder. Name one result in it, such as {file / 'report.html'}.")
    if not file.is_file():
        raise InputError(f"{file} does not exist, and nor does a record of it. Check the path.")
    with file.open("rb") as stream:
        content = stream.read(64 << 20)
    if not (key := stamped_key(content)):
        raise InputError(f"{file} has no readable record. Copy {file.name}{SUFFIX} along with it.")
    kind = ".pdf" if content.startswith(b"%PDF") else ".png"
    for depth in range(3):
        folders = sorted((within or Path()).glob(f"{'*/' * depth}figures"))
        for figure in (each for folder in folders for each in recorded(folder.parent, f"figures/*{kind}")):
            if (record := read_record(figure)) and record["key"] == key:
                return Located(study_folder(figure, record), record)
    raise InputError(
        f"{file} was drawn by the job with key {key}, and no record here has that key. "
        "Name the study or export that it came from with --in."
    )
