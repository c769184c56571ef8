"""All the records of a compact export in one file, a line each, in place of one beside each result."""

import json
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from wcst.files import atomic

GATHERED = "wcst-records.jsonl"


def write_gathered(root: Path, records: Iterable[dict[str, Any]]) -> None:
    lines = (json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n" for record in records)
    with atomic(root / GATHERED) as temporary:
        temporary.write_text("".join(lines), encoding="utf-8")


def gathered(root: Path) -> dict[str, bytes]:
    """Each record's text by its result's path. A damaged line is left out, as a damaged file would be."""
    try:
        stat = (root / GATHERED).stat()
    except OSError:
        return {}
    return _lines_by_path((root / GATHERED).absolute(), version=(stat.st_size, stat.st_ctime_ns))


def gathered_record(result: Path) -> Any:
    """The record of a result in a compact export, or None if it lies in no such export."""
    result = result.absolute()
    for folder in result.parents:
        lines = gathered(folder)
        line = lines.get(result.relative_to(folder).as_posix()) if lines else None
        if line:
            return json.loads(line)
    return None


@lru_cache(8)
def _lines_by_path(file: Path, version: tuple[int, int]) -> dict[str, bytes]:
    """`version` is there for the cache, so that a file which has changed is read again."""
    found = {}
    for line in file.read_bytes().splitlines():
        try:
            path = json.loads(line)["path"]
            if not path.startswith("/") and ".." not in path.split("/"):
                found[path] = line
        except (ValueError, KeyError, TypeError, AttributeError):
            continue
    return found
