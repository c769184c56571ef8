"""The user's own code behind a study's results, kept as it was when each job ran."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from wcst.engine.provenance.records import WORK, Record
from wcst.files import atomic

CODE = "code"
"""The folder of that code, in an export."""


class Code(NamedTuple):
    path: str
    """In an export."""
    file: Path
    """Where its text is now."""
    name: str | None
    """As the user has it. None for a file that came with an export, which has been published already."""


def keep_code(root: Path, files: Mapping[str, bytes]) -> dict[str, str]:
    """Save each file under its sha256, and return those hashes by the files' names."""
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    for name, content in files.items():
        kept = root / WORK / CODE / hashes[name]
        if not kept.exists():
            with atomic(kept) as temporary:
                temporary.write_bytes(content)
    return hashes


def code_for_export(root: Path, records: Iterable[Record]) -> Iterator[Code]:
    """Jobs may have run other versions of one file. The latest gets its name, and each other a folder."""
    paths: dict[tuple[str, str], str] = {}
    for record in sorted(records, key=lambda record: record["started"], reverse=True):
        for name, sha256 in record["own_code"].items():
            path = f"{CODE}/{name}"
            if path in paths.values():
                path = f"{CODE}/earlier/{sha256[:8]}/{name}"
            paths.setdefault((name, sha256), path)
    for (name, sha256), path in paths.items():
        kept = root / WORK / CODE / sha256
        if kept.is_file():
            yield Code(path, kept, name)
        elif (root / path).is_file():  # The study is itself a copy of an export.
            yield Code(path, root / path, None)
