"""Hashes of large files and folders, which are computed again only once a file has been written to."""

import contextlib
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from wcst.data.folders import files_under
from wcst.engine.provenance.records import Record, contents
from wcst.files import digest, read_json, sha256, write_json

_CACHE = Path(".snakemake/wcst")
_SETTLED_SECONDS = 2  # A file that changed this recently could change again within one tick of its clock.
_HASHED_EVERY_TIME_UP_TO = 4 << 20


def remembered(subject: object, files: Mapping[str, Path], compute: Callable[[], str]) -> str:
    """`compute()`, or what it gave for this subject last time if none of the files was written to since.

    Every write moves a file's change time, which unlike its modification time no program can set back.
    """
    stats = {name: file.stat() for name, file in files.items()}
    signature = digest(
        {
            name: (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
            for name, stat in stats.items()
        }
    )
    cache = _CACHE / f"{digest(subject)[:16]}.json"
    with contextlib.suppress(OSError, ValueError, KeyError):
        return read_json(cache)[signature]
    is_settled = all(time.time() - stat.st_ctime > _SETTLED_SECONDS for stat in stats.values())
    found = compute()
    if is_settled:
        with contextlib.suppress(OSError):
            write_json(cache, {signature: found})
    return found


def hash_file(path: Path) -> str:
    if path.stat().st_size <= _HASHED_EVERY_TIME_UP_TO:
        return sha256(path)
    return remembered(str(path.absolute()), {"": path}, lambda: sha256(path))


def is_intact(result: Path, record: Record) -> bool:
    """Whether a result is there, and is what its record says."""
    if not result.is_dir():
        return result.exists() and hash_file(result) == record["sha256"]
    files = {str(file): file for file in files_under(result)}
    return remembered(str(result.absolute()), files, lambda: contents(result)["sha256"]) == record["sha256"]
