"""Which files belong to a source folder."""

import os
from pathlib import Path


def files_under(folder: Path) -> list[Path]:
    """Every file at any depth, in a fixed order. Links are followed once; hidden files are left out."""
    found, seen = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        seen.add(os.path.realpath(parent))
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and os.path.realpath(Path(parent, name)) not in seen
        )
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        found += [path for path in paths if path.is_file()]
    return found
