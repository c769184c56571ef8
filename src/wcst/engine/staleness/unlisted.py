"""What a user's model reads without any config saying so: files, folders and environment variables.

A job notes each in its record as it reads it, and is stale once one of them changes.
"""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from wcst.engine.staleness.hashes import hash_file
from wcst.engine.staleness.syntax import parse
from wcst.files import digest

Entry = dict[str, Any]
"""A `fingerprint`, and for all but a module the `kind`: file, folder or variable.

`file` is a path or a variable's name. A file outside the project may also have `if_moved`, its path from the
project, in case the two have moved together. One that a library keeps in its cache is `cached`. An export
has `withheld` in place of what would be private.
"""

GONE = "gone"
"""The fingerprint of what is not there."""
A_FOLDER = "a folder"
"""The fingerprint of a folder that was only looked for. One that was listed counts by its names too."""


def fingerprint_of_file(path: Path) -> str | None:
    try:
        if not path.is_file():
            return A_FOLDER if path.is_dir() else GONE
        if path.suffix == ".py":
            return parse(path.read_bytes()).fingerprint
        return hash_file(path)
    except (SyntaxError, ValueError):
        return hash_file(path)
    except OSError:
        return GONE


def fingerprint_of_folder(path: Path) -> str:
    """A hash of the names in a folder, less what running a study makes. An opened file counts apart."""
    try:
        names = {entry.name for entry in path.iterdir()} - {"__pycache__"}
    except OSError:
        return GONE
    if path.samefile("."):
        names = {name for name in names if not name.startswith(".") and name != "results"}
    return digest(sorted(names))


def fingerprint_of_variable(name: str, environment: Mapping[str, str]) -> str:
    return digest(environment[name])[:16] if name in environment else GONE


def present_fingerprint(
    entry: Entry, environment: Mapping[str, str] = os.environ, project: Path = Path()
) -> str | None:
    """What the entry's fingerprint would be now. Where that cannot be known, it is the one that it has."""
    if entry.get("withheld"):
        return entry["fingerprint"]
    if entry.get("kind") == "variable":
        return fingerprint_of_variable(entry["file"], environment)
    of: Callable[[Path], str | None] = (
        fingerprint_of_folder if entry.get("kind") == "folder" else fingerprint_of_file
    )
    found = [fingerprint for path in places(entry, project) if (fingerprint := of(path)) != GONE]
    if not found:
        return entry["fingerprint"] if entry.get("cached") else GONE  # A library would fetch the same again.
    # Nobody knows which of two places the code would read, so both must be as they were.
    return next((fingerprint for fingerprint in found if fingerprint != entry["fingerprint"]), found[0])


def places(entry: Entry, project: Path = Path()) -> list[Path]:
    return [project / Path(entry[key]).expanduser() for key in ("file", "if_moved") if entry.get(key)]


def place_of(given: Path, project: Path) -> Entry:
    """Where a path is, as an entry tells it. Links are not followed, since one may be pointed elsewhere."""
    path = Path(os.path.abspath(given))  # noqa: PTH100
    relative = os.path.relpath(path, project)
    if path.is_relative_to(project) or not given.is_absolute():
        return {"file": relative}
    at_home = path.is_relative_to(Path.home())
    return {"file": str("~" / path.relative_to(Path.home()) if at_home else path), "if_moved": relative}


def is_outside(place: str) -> bool:
    """Whether a path that a record holds leads out of the project."""
    return place.startswith(("/", "~")) or ".." in Path(place).parts


def without_outside_folders(place: str) -> str:
    """A place as it may be shown to others. Of a path outside the project, that is a file's name at most."""
    if not is_outside(place):
        return place
    return f"…/{Path(place).name}" if Path(place).suffix else "…"  # A folder may be named for its user.
