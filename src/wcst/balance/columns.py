"""The caller's table, checked and turned into a label and factors."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from wcst.balance.counts import Levels
from wcst.balance.factor import KINDS, Factor, encode, make_factor
from wcst.errors import InputError, suggestion

MAX_ROWS = 10_000_000
MAX_FACTORS = 2_000

Data: TypeAlias = pd.DataFrame | Mapping[Any, Any]
Kinds = Mapping[Any, str] | None


@dataclass(frozen=True)
class Labelled:
    """The rows that have a label. Factors are made one at a time, to hold few in memory."""

    label: Factor
    classes: pd.Index
    unlabelled: int
    factors: Iterator[Factor]


def labelled(data: Data, label: Any, kinds: Kinds) -> Labelled:
    columns = read_columns(data, kinds)
    rows = len(next(iter(columns.values())))
    if np.isscalar(label) or label is None:
        if label not in columns:
            raise InputError(f"There is no column {label!r}. {suggestion(str(label), map(str, columns))}")
        name, labels = label, columns.pop(label)
    else:
        name, labels = "label", _series("label", label)
        if len(labels) != rows:
            raise InputError(f"There are {len(labels):,} labels for {rows:,} rows. Give one for each row.")
    codes, classes = encode(name, labels)
    if not len(classes):
        raise InputError(f"No row has a label in column {name!r}. Fill it in, or name another column.")
    keep = codes < len(classes)
    levels = Levels(codes[keep])
    return Labelled(Factor(name, levels, levels), classes, int((~keep).sum()), factors(columns, kinds, keep))


def factors(
    columns: Mapping[Hashable, pd.Series], kinds: Kinds, keep: np.ndarray | slice
) -> Iterator[Factor]:
    return (make_factor(name, column, (kinds or {}).get(name), keep) for name, column in columns.items())


def read_columns(data: Data, kinds: Kinds) -> dict[Hashable, pd.Series]:
    if not isinstance(data, pd.DataFrame | Mapping):
        raise InputError(f"Give a DataFrame or a mapping of names to columns, not a {type(data).__name__}.")
    if len(data.keys()) > MAX_FACTORS:
        raise InputError(f"Balance takes at most {MAX_FACTORS:,} columns. Leave some out.")
    if isinstance(data, pd.DataFrame) and data.columns.has_duplicates:
        raise InputError(f"Two columns are named {data.columns[data.columns.duplicated()][0]!r}. Rename one.")
    columns = {name: _series(name, values) for name, values in data.items()}
    lengths = {len(column): name for name, column in columns.items()}
    if len(lengths) > 1:
        told = ", ".join(f"{name!r} has {length:,}" for length, name in lengths.items())
        raise InputError(f"The columns must have the same number of rows, but {told}.")
    if not any(lengths):
        raise InputError("The table has no rows. Give at least one column of values.")
    for name, kind in (kinds or {}).items():
        if name not in columns:
            raise InputError(f"kinds names no column {name!r}. {suggestion(str(name), map(str, columns))}")
        if kind not in KINDS:
            raise InputError(f"Column {name!r} cannot be of kind {kind!r}. {suggestion(str(kind), KINDS)}")
    return columns


def _series(name: Hashable, values: Any) -> pd.Series:
    if not pd.api.types.is_list_like(values, allow_sets=False) or getattr(values, "ndim", 1) != 1:
        raise InputError(f"Column {name!r} must be a flat sequence, with one value for each row.")
    if hasattr(values, "__array__") and not hasattr(getattr(values, "dtype", None), "kind"):
        values = np.asarray(values)  # A tensor, whose items would each count as a level.
    column = pd.Series(values, copy=False)
    if len(column) > MAX_ROWS:
        raise InputError(f"Balance takes at most {MAX_ROWS:,} rows, not {len(column):,}. Take a sample.")
    return column


def with_measured(table: pd.DataFrame, measured: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    """The table with measured factors beside it, renamed where a column has their name, and their kinds."""
    measured = measured.rename(columns=lambda name: f"{name} (measured)" if name in table else name)
    kinds = {
        name: "continuous" if each.dtype.kind in "iuf" else "discrete" for name, each in measured.items()
    }
    return table.assign(**dict(measured.items())), kinds
