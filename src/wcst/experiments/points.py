"""The points of a sweep in a table, where each swept key has a column."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from wcst.figures.titles import architecture_title

Point = Mapping[str, Any]


def swept_keys(table: pd.DataFrame) -> list[str]:
    """`precision` is the one key without a dot that can be swept."""
    return [name for name in table.columns if "." in name or name == "precision"]


def points(
    table: pd.DataFrame, keys: Sequence[str] | None = None
) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """The values and the rows of each point, in the table's order. Without a sweep there is one."""
    keys = swept_keys(table) if keys is None else list(keys)
    for values, rows in table.groupby(keys, sort=False, dropna=False) if keys else [((), table)]:
        yield dict(zip(keys, values, strict=True)), rows


def rows_at(table: pd.DataFrame, point: Point) -> pd.DataFrame:
    """A key that the table has no column for does not bear on it."""
    for key in (key for key in point if key in table):
        table = table[table[key] == point[key]]
    return table


def key_in_words(key: str, keys: Sequence[str] = (), architecture: str = "") -> str:
    """A short name, or the key itself if another of `keys` would share it. `architecture` goes unsaid."""
    alike = [
        other for other in keys if other != key and _short(other, architecture) == _short(key, architecture)
    ]
    return key if alike else _short(key, architecture)


def _short(key: str, architecture: str) -> str:
    section, _, rest = key.partition(".")
    owner, _, last = re.sub(r"\.(options|loss|augment|optimizer)\.", ".", rest).rpartition(".")
    if ".predictivity." in key:
        return f"predictivity of {key.partition('.predictivity.')[2]}"
    last = last.replace("_", " ")
    if section == "architectures" and owner and owner != architecture:
        return f"{architecture_title(owner)}'s {last}"
    if ".cues." in key:
        return f"{last} of {owner.partition('.cues.')[2]}" if ".cues." in owner else last
    return "split seed" if key == "split.seed" else last or section


def value_in_words(value: Any) -> str:
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def in_words(point: Point, architecture: str = "", between: str = ", ") -> str:
    named = (f"{key_in_words(key, list(point), architecture)} {value_in_words(point[key])}" for key in point)
    return between.join(named)


def with_plain_labels(table: pd.DataFrame, titles: Mapping[str, str]) -> pd.DataFrame:
    """For a reader: methods by their titles, keys by their short names, and no label that all rows share."""
    keys = swept_keys(table)
    shared = [name for name in ("dataset", "cue_set") if table[name].nunique() < 2]
    table = table.assign(**{key: table[key].map(value_in_words, na_action="ignore") for key in keys})
    table["architecture"] = [architecture_title(name, titles) for name in table["architecture"]]
    names = {key: key_in_words(key, keys) for key in keys} | {"architecture": "method"}
    return table.drop(columns=shared).rename(columns=names)
