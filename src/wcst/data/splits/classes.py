"""Giving every cue the same number of classes, L."""

import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from wcst.data.splits.settings import CueRule
from wcst.errors import InputError, suggestion

_MOST_CATEGORICAL_NUMBERS = 20


@dataclass(frozen=True)
class Classes:
    """One cue's classes: either categories, or the intervals that begin at `edges`."""

    names: list[str]
    edges: list[float] = field(default_factory=list)

    def of(self, values: pd.Series) -> np.ndarray:
        """Each value's class, or −1 for a value that is missing or not kept."""
        if self.edges:
            return np.where(values.isna(), -1, np.searchsorted(self.edges, values, side="right"))
        codes, found = pd.factorize(values)
        places = {name: place for place, name in enumerate(self.names)}
        return np.array([*(places.get(as_text(value), -1) for value in found), -1])[codes]


def as_text(value: Any) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def is_ordered(values: pd.Series, rule: CueRule) -> bool:
    if rule.edges or rule.values:
        return bool(rule.edges)
    if rule.ordered is not None:
        return rule.ordered
    return pd.api.types.is_numeric_dtype(values) and values.nunique() > _MOST_CATEGORICAL_NUMBERS


def choose_classes(
    columns: Mapping[str, pd.Series], rules: Mapping[str, CueRule], count: int | None
) -> dict[str, Classes]:
    """The classes of each cue, from its values over the distinct pictures.

    Intervals are balanced over the pictures in the kept categories. A column on an index of its own
    (the palette's) selects no pictures.
    """
    ordered = [cue for cue in columns if is_ordered(columns[cue], rules[cue])]
    categories = {cue: _categories(cue, columns[cue], rules[cue]) for cue in columns if cue not in ordered}
    limits = {cue: len(names) for cue, names in categories.items()}
    limits |= {cue: len(edges) + 1 for cue in ordered if (edges := rules[cue].edges)}
    most = {cue: columns[cue].nunique() for cue in ordered} | limits
    count = count or max(2, min(min(limits.values(), default=2), *most.values()))
    for cue, available in most.items():
        if available < count:
            way_out = "Leave it out of the cue set" + (", or lower `classes`." if available > 1 else ".")
            raise InputError(f"The cue {cue!r} has {available} of the {count} classes needed. {way_out}")

    chosen = {cue: Classes(names[:count]) for cue, names in categories.items()}
    for cue in ordered:
        values = columns[cue]
        if not pd.api.types.is_numeric_dtype(values):
            raise InputError(f"The cue {cue!r} holds text, so it cannot be ordered. Name its `values`.")
        kept = values.notna().to_numpy()
        for other in categories:
            if columns[other].index.equals(values.index):
                kept = kept & (chosen[other].of(columns[other]) >= 0)
        chosen[cue] = _intervals(cue, values[kept].to_numpy(float), rules[cue].edges, count)
    return {cue: chosen[cue] for cue in columns}


def _categories(cue: str, values: pd.Series, rule: CueRule) -> list[str]:
    counts = {as_text(value): n for value, n in values.value_counts().items() if n}
    if rule.values is None:
        return sorted(counts, key=lambda name: (-counts[name], name))
    return list(dict.fromkeys(_spelled(cue, as_text(value), counts) for value in rule.values))


def _spelled(cue: str, name: str, known: Collection[str]) -> str:
    """The value as the data spells it: a study's 0.5 names a table's 0.50, unless there is also a 0.500."""
    alike = [name] if name in known else [other for other in known if _sense(other) == _sense(name)]
    if len(alike) != 1:
        raise InputError(f"The cue {cue!r} has no value {name!r}. {suggestion(name, known)}")
    return alike[0]


def _sense(name: str) -> float | list[str]:
    try:
        return float(name.replace(",", "."))
    except ValueError:
        return unicodedata.normalize("NFC", name).split()


def _intervals(cue: str, values: np.ndarray, edges: list[float] | None, count: int) -> Classes:
    if edges and len(edges) != count - 1:
        raise InputError(
            f"The cue {cue!r} has {len(edges)} edges, and {count} classes need {count - 1}. "
            "Change its `edges`, or set them to null for equal counts."
        )
    edges = list(edges) if edges else _balanced_edges(cue, values, count)
    inner = [f"{low:g} to under {high:g}" for low, high in pairwise(edges)]
    return Classes([f"under {edges[0]:g}", *inner, f"{edges[-1]:g} and over"], edges)


def _balanced_edges(cue: str, values: np.ndarray, count: int) -> list[float]:
    """Cut as near to equal counts as ties allow; where two cuts are as near, the tie goes low."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < count:
        raise InputError(f"The cue {cue!r} has too few values for {count} classes. Lower `classes`.")
    below = np.cumsum(counts) - counts
    cuts = [0]
    for step in range(1, count):
        candidates = np.arange(len(distinct) - (count - step), cuts[-1], -1)
        cuts.append(candidates[abs(below[candidates] * count - step * len(values)).argmin()])
    return distinct[cuts[1:]].tolist()
