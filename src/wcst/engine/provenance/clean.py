"""`wcst clean`: freeing the space that no study in a folder uses."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from wcst.data.folders import files_under
from wcst.engine.provenance.records import (
    OUTDATED,
    SUFFIX,
    WORK,
    is_as_recorded,
    last_places,
    read_record,
    record_path,
    result_path,
)
from wcst.engine.provenance.store import Store


@dataclass(frozen=True)
class Unused:
    files: list[Path]
    bytes: int
    """What deleting them frees."""


def unused(results: Path, store: Path | None = None) -> Unused:
    """What the stores hold beyond the results that are here, and the results that were set aside.

    The stores are those that the studies here last ran with, and `store`.
    """
    studies = [folder for folder in results.glob("[!._]*") if folder.is_dir()]
    stores = {store or results / "_store"}
    stores |= {
        Path(places["compute.store"]) for places in map(last_places, studies) if "compute.store" in places
    }
    wanted = {sha256 for study in studies for sha256 in _hashes_in_use(study)}

    files = []
    for folder in {folder.resolve() for folder in stores}:
        files += Store(folder).unused(wanted)
    files += _outdated_files(results)
    return Unused(files, _bytes_freed(files))


def free(found: Unused) -> None:
    for path in found.files:
        path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # The folder is not empty yet.
            path.parent.rmdir()


def _hashes_in_use(study: Path) -> Iterator[str]:
    # The results that an unfinished run has deleted are still wanted.
    is_unfinished = any((study / WORK / "unfinished").glob("*"))
    for result in map(result_path, study.rglob(f"*{SUFFIX}")):
        is_in_use = OUTDATED not in result.parts and (is_unfinished or result.exists())
        if is_in_use and (record := read_record(result)):
            yield record["sha256"]


def _outdated_files(results: Path) -> Iterator[Path]:
    """The results that were set aside, with their records. One that was edited since is the user's."""
    for result in map(result_path, results.glob(f"*/{OUTDATED}/**/*{SUFFIX}")):
        if is_as_recorded(result):
            yield from files_under(result) if result.is_dir() else [result]
            yield record_path(result)
        elif not result.exists():
            yield record_path(result)


def _bytes_freed(files: list[Path]) -> int:
    """Deleting a file frees nothing while another hard link to it stays."""
    links: dict[tuple[int, int], list[os.stat_result]] = defaultdict(list)
    for stat in map(Path.stat, files):
        links[stat.st_dev, stat.st_ino].append(stat)
    return sum(stats[0].st_size for stats in links.values() if len(stats) == stats[0].st_nlink)
