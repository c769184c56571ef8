"""Keeping this machine's paths out of what travels."""

import copy
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wcst.engine.provenance.records import Record, last_places

if TYPE_CHECKING:
    from wcst.config.schema import Config

OF_THE_MACHINE = {"compute", "cluster"}
_KEYS_OF_FILES = ("source", "table", "images", "weights", "files")
_OUTSIDE_PATH_IN_JSON = re.compile(r'"((?:/[^/"]+/|~/|(?:\./)?\.\./|[A-Za-z]:\\\\)[^"]*)"')


def portable(study: "Config") -> dict[str, Any]:
    """Every key of a study that a result depends on, with nothing of this machine."""
    return without_paths(study.model_dump(mode="json", exclude=OF_THE_MACHINE))


def without_paths(study: dict[str, Any]) -> dict[str, Any]:
    """A study's keys with each path cut to its last part, which is how records name a source."""
    study = copy.deepcopy(study)
    audit = study.get("audit") or {}
    audited_models = [audit[key] for key in ("model", "embedding") if audit.get(key)]
    for section in (*study["datasets"].values(), *study["architectures"].values(), audit, *audited_models):
        for key in _KEYS_OF_FILES:
            value = section.get(key)
            if isinstance(value, str):
                section[key] = Path(value).name
            elif isinstance(value, list):
                section[key] = [Path(path).name for path in value]
    if isinstance(audit.get("subject"), str):
        audit["subject"] = Path(audit["subject"]).name
    for model in audited_models:
        if model["name"].startswith(("/", "~")):
            model["name"] = Path(model["name"]).name
    return study


def with_paths(study: dict[str, Any], places: dict[str, str]) -> dict[str, Any]:
    """Undo `without_paths`, for the sources whose `places` are known by their config keys."""

    def restored(value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {name: restored(item, f"{key}.{name}") for name, item in value.items()}
        if isinstance(value, list):
            return [restored(item, f"{key}.{index}") for index, item in enumerate(value)]
        if key in places and Path(places[key]).name == value:
            return places[key]
        return value

    return {name: restored(section, name) for name, section in study.items()}


def outside_path_in(settings: Any) -> str | None:
    found = _OUTSIDE_PATH_IN_JSON.search(json.dumps(settings))
    return found[1] if found else None


def local_folders(root: Path, records: Iterable[Record]) -> set[bytes]:
    """How a path of this machine would begin: the home folder, the study's, and those that it reads from."""
    folders = {Path.home(), Path.cwd(), root.absolute().parent.parent}
    folders |= {Path(place).expanduser().absolute().parent for place in last_places(root).values()}
    read = (entry for record in records for entry in record["loaded"].values() if entry.get("if_moved"))
    folders |= {Path(entry["file"]).expanduser().parent for entry in read}
    return {f"{folder}/".encode() for folder in folders if folder.name}
