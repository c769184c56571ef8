"""What a user's model reads without any config saying so: files, folders and environment variables.

A job notes each in its record as it reads it, and is stale once one of them changes.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from wcst.engine.staleness.hashes import hash_file
from wcst.engine.staleness.syntax import parse
from wcst.files import digest

GONE = "gone"
"""The fingerprint of what is not there."""
Kind = Literal["file", "folder", "variable"]
# Running a study makes these, so a folder has not changed when one appears in it.
_MADE_BY_RUNNING = ("__pycache__", "results")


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
    """A hash of the names in a folder. A file that is then opened counts by itself."""
    try:
        names = [entry.name for entry in path.iterdir()]
    except OSError:
        return GONE
    return digest(sorted(name for name in names if not name.startswith(".") and name not in _MADE_BY_RUNNING))


def fingerprint_of_variable(name: str, environment: Mapping[str, str] = os.environ) -> str:
    return digest(environment[name])[:16] if name in environment else GONE


def present_fingerprint(kind: str, place: str) -> str | None:
    """`place` is the path of a file or folder, or the name of a variable."""
    if kind == "variable":
        return fingerprint_of_variable(place)
    path = Path(place).expanduser()
    return fingerprint_of_folder(path) if kind == "folder" else fingerprint_of_file(path)


def is_in_a_cache(place: str) -> bool:
    """Whether a path is in a cache that a library fills again by itself, such as Hugging Face's."""
    return ".cache" in Path(place).parts


def portable_path(path: Path, here: Path) -> str:
    """A path as told from the working folder or from the home folder, so that it names no user."""
    if path.is_relative_to(Path.home()) and not here.is_relative_to(Path.home()):
        return str("~" / path.relative_to(Path.home()))
    return os.path.relpath(path, here)
