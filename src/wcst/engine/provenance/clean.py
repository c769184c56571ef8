"""Freeing the space that no study in a folder uses."""

import contextlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from wcst.data.folders import files_under
from wcst.engine.provenance.records import (
    PLACES,
    SUFFIX,
    WORK,
    file_problem,
    read_record,
    record_path,
    result_path,
)
from wcst.engine.provenance.store import Store
from wcst.files import read_json

OUTDATED = ".outdated"


@dataclass(frozen=True)
class Unused:
    files: list[Path]
    bytes: int
    """What deleting them frees. A file that is also linked elsewhere frees nothing."""


def unused(results: Path, store: Path | None = None) -> Unused:
    """What the stores hold beyond the results that are here, and the results that were set aside.

    The stores are those that the studies here last ran with, and `store`.
    """
    hashes, stores = set(), {store or results / "_store"}
    for study in (folder for folder in results.glob("[!._]*") if folder.is_dir()):
        with contextlib.suppress(OSError, ValueError, KeyError):
            stores.add(Path(read_json(study / WORK / PLACES)["compute.store"]))
        # The results that an unfinished run has deleted are still wanted.
        running = any((study / WORK / "unfinished").glob("*"))
        for result in map(result_path, study.rglob(f"*{SUFFIX}")):
            if (
                OUTDATED not in result.parts
                and (running or result.exists())
                and (record := read_record(result))
            ):
                hashes.add(record["sha256"])
    files = [
        path for folder in {folder.resolve() for folder in stores} for path in Store(folder).unused(hashes)
    ]
    for result in map(result_path, results.glob(f"*/{OUTDATED}/**/*{SUFFIX}")):
        if is_as_recorded(result):
            files += files_under(result) if result.is_dir() else [result]
            files.append(record_path(result))
        elif not result.exists():
            files.append(record_path(result))
    stats = [path.stat() for path in files]
    links = Counter((stat.st_dev, stat.st_ino) for stat in stats)
    sizes = {(s.st_dev, s.st_ino): s.st_size for s in stats if links[s.st_dev, s.st_ino] == s.st_nlink}
    return Unused(files, sum(sizes.values()))


def is_as_recorded(result: Path) -> bool:
    record = read_record(result)
    return record is not None and not file_problem(result, record)


def free(found: Unused) -> None:
    for path in found.files:
        path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            path.parent.rmdir()
