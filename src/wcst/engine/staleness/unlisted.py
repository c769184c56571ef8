"""What a user's model reads without any config saying so: files, folders and environment variables.

A job notes each in its record as it reads it, and is stale once one of them is otherwise.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from wcst.engine.staleness.hashes import hash_file
from wcst.engine.staleness.syntax import parse
from wcst.files import digest

GONE = "gone"
Kind = Literal["file", "folder", "variable"]
_COME_AND_GO = ("__pycache__", "results")


def fingerprint_of_file(path: Path) -> str | None:
    try:
        if not path.is_file():
            return GONE
        if path.suffix == ".py":
            return parse(path.read_bytes()).fingerprint
        return hash_file(path)
    except (SyntaxError, ValueError):
        return hash_file(path)
    except OSError:
        return GONE


def fingerprint_of_folder(path: Path) -> str:
    """Of the names in it. The files that were then opened count each by itself."""
    try:
        names = [entry.name for entry in path.iterdir()]
    except OSError:
        return GONE
    return digest(sorted(name for name in names if not name.startswith(".") and name not in _COME_AND_GO))


def fingerprint_of_variable(name: str, environment: Mapping[str, str] = os.environ) -> str:
    return digest(environment[name])[:16] if name in environment else GONE


def present_fingerprint(kind: str, place: str) -> str | None:
    if kind == "variable":
        return fingerprint_of_variable(place)
    path = Path(place).expanduser()
    return fingerprint_of_folder(path) if kind == "folder" else fingerprint_of_file(path)


def is_in_a_cache(place: str) -> bool:
    """Such as Hugging Face's or torch's, which a library fills again by itself."""
    return ".cache" in Path(place).parts


def portable_path(path: Path, here: Path) -> str:
    """A path as told from the working folder or from the home folder, so that it names no user."""
    if path.is_relative_to(Path.home()) and not here.is_relative_to(Path.home()):
        return str("~" / path.relative_to(Path.home()))
    return os.path.relpath(path, here)
