"""Keeping this machine's paths out of what travels."""

import contextlib
import copy
import json
import re
from pathlib import Path
from typing import Any

from wcst.engine.provenance.records import PLACES, WORK
from wcst.files import read_json

_FILES = ("source", "table", "images", "weights", "files")
_ABSOLUTE = re.compile(r'"((?:/[^/"]+/|~/|[A-Za-z]:\\\\)[^"]*)"')


def without_paths(study: dict[str, Any]) -> dict[str, Any]:
    """A study's keys, in which each source has just its name, by which records stand in for it."""
    study = copy.deepcopy(study)
    audit = study.get("audit") or {}
    models = [audit[key] for key in ("model", "embedding") if audit.get(key)]
    for section in (*study["datasets"].values(), *study["architectures"].values(), audit, *models):
        for key in _FILES:
            if isinstance(value := section.get(key), str):
                section[key] = Path(value).name
            elif isinstance(value, list):
                section[key] = [Path(each).name for each in value]
    for model in models:
        if model["name"].startswith(("/", "~")):
            model["name"] = Path(model["name"]).name
    return study


def absolute_path_in(settings: Any) -> str | None:
    found = _ABSOLUTE.search(json.dumps(settings))
    return found[1] if found else None


def local_folders(root: Path) -> set[bytes]:
    """How a path of this machine would begin: the home folder, the study's, and those of its sources."""
    folders = {Path.home(), Path.cwd(), root.absolute().parent.parent}
    with contextlib.suppress(OSError, ValueError):
        sources = (Path(place).expanduser() for place in read_json(root / WORK / PLACES).values())
        folders |= {source.absolute().parent for source in sources}
    return {f"{folder}/".encode() for folder in folders if folder.name}
