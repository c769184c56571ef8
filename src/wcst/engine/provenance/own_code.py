"""The user's own code behind a study's results, kept as it was when each job ran."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from wcst.engine.provenance.records import WORK, Record
from wcst.files import atomic

CODE = "code"
"""The folder of that code, in an export."""


def keep_code(root: Path, files: Mapping[str, bytes]) -> dict[str, str]:
    """Save each file under its sha256, and return those hashes by the files' names."""
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    for name, content in files.items():
        if not (kept := root / WORK / CODE / hashes[name]).exists():
            with atomic(kept) as temporary:
                temporary.write_bytes(content)
    return hashes


def code_for_export(root: Path, records: Iterable[Record]) -> Iterator[tuple[str, Path]]:
    """Each file's path in an export, and where it is now.

    Jobs may have run other versions of one file. The latest gets its name, and each other a folder.
    """
    placed: dict[tuple[str, str], str] = {}
    for record in sorted(records, key=lambda record: record["started"], reverse=True):
        for name, hashed in record["own_code"].items():
            if (name, hashed) not in placed:
                is_latest = f"{CODE}/{name}" not in placed.values()
                placed[name, hashed] = (
                    f"{CODE}/{name}" if is_latest else f"{CODE}/earlier/{hashed[:8]}/{name}"
                )
    for (_, hashed), path in placed.items():
        # The study may itself be a copy of an export.
        if found := next(filter(Path.is_file, [root / WORK / CODE / hashed, root / path]), None):
            yield path, found
