"""Finding a file's record, and the records behind it, back to its sources."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from wcst.engine.provenance.records import SUFFIX, Record, read_record, recorded, result_path, study_folder
from wcst.errors import InputError
from wcst.figures.stamp import stamped_key

Chain = dict[str, Record | None]
"""Records by the paths of their results. None stands for a record that is not here."""

_LARGEST_FIGURE = 64 << 20
_DEEPEST_STUDY = 2  # As in results/demo.


@dataclass(frozen=True)
class Located:
    root: Path
    """The study's folder."""
    record: Record


def chain(root: Path, paths: Iterable[str]) -> Chain:
    """The record of each of these results, of their inputs, of those inputs' inputs, and so on."""
    found: Chain = {}
    waiting = deque(paths)
    while waiting:
        path = waiting.popleft()
        if path in found:
            continue
        found[path] = record = _record_with_paths_from(root, path)
        if record:
            waiting.extend(used["path"] for used in record["inputs"])
    return found


def _record_with_paths_from(root: Path, path: str) -> Record | None:
    """A record tells its paths from its study's folder, which may lie deeper than `root`."""
    record = read_record(root / path)
    if not record or not path.endswith("/" + record["path"]):
        return record
    study = path.removesuffix(record["path"])
    inputs = [used | {"path": study + used["path"]} for used in record["inputs"]]
    return record | {"path": path, "inputs": inputs}


def locate(file: Path, within: Path | None = None) -> Located:
    """A file's record: the one beside it, or for a copied figure the one with the key that it carries."""
    file = result_path(file)
    if file.name and (record := read_record(file)):
        return Located(study_folder(file, record), record)
    if file.is_dir():
        raise InputError(f"{file} is a folder. Name one result in it, such as {file / 'report.html'}.")
    if not file.is_file():
        raise InputError(f"{file} does not exist, and nor does a record of it. Check the path.")
    return _locate_by_stamp(file, within or Path())


def _locate_by_stamp(file: Path, within: Path) -> Located:
    with file.open("rb") as stream:
        content = stream.read(_LARGEST_FIGURE)
    key = stamped_key(content)
    if not key:
        raise InputError(f"{file} has no readable record. Copy {file.name}{SUFFIX} along with it.")
    suffix = ".pdf" if content.startswith(b"%PDF") else ".png"
    for depth in range(_DEEPEST_STUDY + 1):
        for figures in sorted(within.glob("*/" * depth + "figures")):
            for figure in recorded(figures.parent, f"figures/*{suffix}"):
                record = read_record(figure)
                if record and record["key"] == key:
                    return Located(study_folder(figure, record), record)
    raise InputError(
        f"{file} was drawn by the job with key {key}, and no record here has that key. "
        "Name the study or export that it came from with --in."
    )
