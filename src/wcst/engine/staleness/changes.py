"""How a job differs from a recorded recipe, in the words of the config."""

from collections.abc import Iterator
from typing import Any

from wcst.config.differences import differences, shown
from wcst.engine.provenance.records import Record
from wcst.engine.provenance.why import first_few
from wcst.engine.staleness.job import Job

_LONGEST_VALUE = 80


def changes(recipe: Record, job: Job) -> list[str]:
    """A line for each changed setting and source, and one for the code. Changed inputs are not listed."""
    return [*changed_settings(recipe, job), *changed_sources(recipe, job), *changed_code(recipe, job)]


def changed_settings(recipe: Record, job: Job) -> list[str]:
    lines: list[str] = []
    for key, old, new in differences(recipe["settings"], job.settings):
        if key == "labels" and job.built_in:
            lines += _changed_rows(old or [], new or [])
        elif key in ("context.note", "differences") or key.startswith("scale."):
            lines.append("the stated differences from the paper changed")
        else:
            lines.append(f"{_config_key(key, job)}: {_brief(old)} → {_brief(new)}")
    return list(dict.fromkeys(lines))


def changed_sources(recipe: Record, job: Job) -> list[str]:
    lines = []
    for role in sorted({*recipe["sources"], *job.sources}):
        old = recipe["sources"].get(role, {})
        new = job.sources.get(role, {})
        if old.get("sha256") != new.get("sha256"):
            lines.append(source_changed(new or old))
    return list(dict.fromkeys(lines))


def source_changed(source: dict[str, str]) -> str:
    return f"{source['key']}: the contents of {source['name']} changed"


def changed_code(recipe: Record, job: Job) -> list[str]:
    modules = sorted(each.key for each in differences(recipe["code"], job.code))
    return [f"code changed: {first_few(modules, most=6)}"] if modules else []


def _changed_rows(old: list[dict[str, Any]], new: list[dict[str, Any]]) -> Iterator[str]:
    """Which seeds, architectures and so on a table gains or loses, from the labels of its rows."""
    for column in dict.fromkeys(column for row in (*old, *new) for column in row):
        before = list(dict.fromkeys(row.get(column) for row in old))
        after = list(dict.fromkeys(row.get(column) for row in new))
        if before != after:
            yield f"its {column}s: {_brief(before)} → {_brief(after)}"


def _config_key(setting: str, job: Job) -> str:
    """Such as `architectures.vit.learning_rate` for the setting `optimizer.learning_rate`."""
    if setting in job.config_keys:
        return job.config_keys[setting]
    section, dot, rest = setting.partition(".")
    return job.config_keys.get(section, section) + dot + rest


def _brief(value: Any) -> str:
    text = shown(value)
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"
