"""The runs' counts of predictions in one table, although their cue sets differ."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

_COUNTED = ["predicted", "pictures"]
_CLASS = "class of "  # So that a cue called `seed` is not taken for the run's.


def gather(labels: list[dict[str, Any]], counts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    parts = [
        part.rename(columns=lambda name: name if name in _COUNTED else _CLASS + name)
        .astype("Int64")
        .assign(**own)
        for own, part in zip(labels, counts, strict=True)
    ]
    table = pd.concat(parts)
    return table[[*labels[0], *_classes(table), *_COUNTED]]


def by_run(table: pd.DataFrame) -> list[pd.DataFrame]:
    """What was gathered, in its order."""
    own = [*_classes(table), *_COUNTED]
    runs = table.groupby(list(table.columns.drop(own)), sort=False, dropna=False)
    return [
        rows[own].dropna(axis=1).astype(int).rename(columns=lambda name: name.removeprefix(_CLASS))
        for _, rows in runs
    ]


def _classes(table: pd.DataFrame) -> list[str]:
    return [name for name in table.columns if name.startswith(_CLASS)]
