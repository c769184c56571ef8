"""One column made ready for scoring: its kind, its levels, and its order if it is continuous."""

import re
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wcst.balance.counts import Levels
from wcst.balance.neighbours import Line
from wcst.errors import InputError

KINDS = ("discrete", "continuous")
FEW_VALUES = 20
BINS = 10

_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")
_ID = re.compile(r"(?i:(^|[\W_])(id|idx)$|^(index|imageid|imgid)$)|[a-z]I[dD]$")
_TIMES = ("datetime", "datetime64", "date")


@dataclass(frozen=True)
class Factor:
    """What is counted (`levels`), and for a continuous factor what is left to neighbours (`line`).

    A continuous factor's levels are: missing, each value that many rows share, and all other rows as one.
    """

    name: Hashable
    levels: Levels
    bins: Levels
    id_like: bool = False
    line: Line | None = None

    @property
    def kind(self) -> str:
        return "discrete" if self.line is None else "continuous"


def make_factor(name: Hashable, column: pd.Series, kind: str | None, keep: np.ndarray | slice) -> Factor:
    """The factor of the rows to `keep`. Its kind is a fact about the whole column."""
    codes, values = encode(name, column)
    numbers = _numbers(values)
    present = int((codes < len(values)).sum())
    if kind is None:
        kind = "continuous" if _looks_continuous(str(name), values, numbers, present) else "discrete"
    if kind == "discrete":
        levels = Levels(codes[keep])
        return Factor(name, levels, levels, id_like=len(values) > present / 2 and len(values) >= 10)
    if numbers is None:
        numbers = _parse(name, values)
        order = np.argsort(numbers)
        codes, numbers = np.append(np.argsort(order), len(order)).astype(np.int32)[codes], numbers[order]
    return _continuous(name, codes[keep], numbers)


def encode(name: Hashable, column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Codes into the column's sorted distinct values. A missing value has the code after the last."""
    if column.dtype == np.float16:
        column = column.astype(np.float32)
    try:
        codes, values = pd.factorize(column)
    except TypeError:
        raise InputError(f"Column {name!r} holds lists or arrays. Give one value for each row.") from None
    try:
        order = values.argsort()
    except TypeError:
        order = values.map(repr).argsort()
    ranks = np.full(len(values) + 1, len(values), dtype=np.int32)
    ranks[order] = np.arange(len(values))
    return ranks[codes], values[order]


def _numbers(values: pd.Index) -> np.ndarray | None:
    """The values as floats, if they are numbers or times."""
    if values.inferred_type in _TIMES:
        moments = pd.to_datetime(values, utc=True)
        return np.asarray((moments - moments.min()).total_seconds())
    if values.inferred_type in ("timedelta", "timedelta64"):
        return np.asarray(pd.to_timedelta(values).total_seconds())
    return values.to_numpy(dtype=float) if values.inferred_type in _NUMBERS else None


def _looks_continuous(name: str, values: pd.Index, numbers: np.ndarray | None, rows: int) -> bool:
    if numbers is None or len(values) <= FEW_VALUES:
        return False
    if values.inferred_type not in _NUMBERS or (numbers != np.floor(numbers)).any():
        return True
    return len(values) > rows / 2 and not _are_ids(name, numbers, rows)


def _are_ids(name: str, numbers: np.ndarray, rows: int) -> bool:
    """Whole numbers that are called ids, form a run, or are what is left of a run from 0 or 1."""
    span = numbers[-1] - numbers[0]
    if _ID.search(name) or span < 1.25 * len(numbers):
        return True
    # A measurement this dense would repeat a value in all but one table of a thousand. A clock would not.
    untied = len(numbers) == rows and rows**2 / (2 * span) > 7 and "time" not in name.lower()
    return untied and 0 <= numbers[0] < span and np.gcd.reduce(np.diff(numbers).astype(np.int64)) == 1


def _parse(name: Hashable, values: pd.Index) -> np.ndarray:
    numbers = np.asarray(pd.to_numeric(values.astype(object), errors="coerce"), dtype=float)
    if np.isnan(numbers).any():
        raise InputError(
            f"Column {name!r} cannot be continuous: {values[np.isnan(numbers)][0]!r} is not a number. "
            "Correct that value, or leave the column discrete."
        )
    return numbers


def _continuous(name: Hashable, codes: np.ndarray, numbers: np.ndarray) -> Factor:
    counts = np.bincount(codes, minlength=len(numbers) + 1)
    shared = (counts >= max(10, len(codes) / 20)) | (counts == len(codes))
    apart = (shared | ~np.isfinite(np.append(numbers, np.nan))) & (counts > 0)
    level = np.where(apart, np.cumsum(apart), 0).astype(np.int8)
    # A value goes whole into the bin of its middle row, so ties are never split.
    middle = (np.cumsum(counts) - counts / 2) / max(counts[:-1].sum(), 1)
    bins = np.where(apart, BINS + level, np.minimum(middle * BINS, BINS - 1)).astype(np.int8)
    rows = np.flatnonzero(~apart[codes]).astype(np.int32)
    return Factor(name, Levels(level[codes]), Levels(bins[codes]), line=Line(rows, codes[rows], numbers))
