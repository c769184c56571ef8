"""How a job differs from a record, in the words of the config."""

import json
from collections.abc import Iterator
from typing import Any

from wcst.engine.provenance.records import Record
from wcst.engine.staleness.job import Job

_MOST_NAMED = 6


def changes(record: Record, job: Job) -> list[str]:
    """Changed settings, sources and modules. Changed inputs are not listed."""
    found: list[str] = []
    for key, old, new in _differences("", record["settings"], job.settings):
        if key == "labels" and job.built_in:
            found += _rows(old or [], new or [])
        elif key in ("context.note", "differences") or key.startswith("scale."):
            found.append("the stated differences from the paper changed")
        else:
            found.append(f"{_config_key(key, job.origins)}: {_shown(old)} → {_shown(new)}")
    for role in sorted({*record["sources"], *job.sources}):
        old, new = record["sources"].get(role, {}), job.sources.get(role, {})
        if old.get("sha256") != new.get("sha256"):
            found.append(f"{(new or old)['key']}: the contents of {(new or old)['name']} changed")
    if modules := [key for key, _, _ in _differences("", record["code"], job.code)]:
        more = f" and {len(modules) - _MOST_NAMED} more" * (len(modules) > _MOST_NAMED)
        found.append(f"code changed: {', '.join(modules[:_MOST_NAMED])}{more}")
    return list(dict.fromkeys(found))


def _differences(key: str, old: Any, new: Any) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in sorted({*old, *new}):
            yield from _differences(f"{key}.{name}" if key else name, old.get(name), new.get(name))
    elif old != new:
        yield key, old, new


def _rows(old: list[dict[str, Any]], new: list[dict[str, Any]]) -> Iterator[str]:
    """Which seeds, architectures and so on a table gains or loses."""
    for column in dict.fromkeys(column for labels in (*old, *new) for column in labels):
        was, now = (list(dict.fromkeys(labels.get(column) for labels in side)) for side in (old, new))
        if was != now:
            yield f"its {column}s: {_shown(was)} → {_shown(now)}"


def _config_key(key: str, origins: dict[str, str]) -> str:
    section, dot, rest = key.partition(".")
    return origins.get(key) or origins.get(section, section) + dot + rest


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 80 else f"{text[:79]}…"
