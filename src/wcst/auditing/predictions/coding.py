"""A table's columns as small whole numbers: classes, predictions, the levels of cues, and units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from wcst.balance.factor import FEW_VALUES, encode
from wcst.errors import InputError
from wcst.spreadsheet.values import NOT_AVAILABLE

MISSING = "(missing)"


@dataclass(frozen=True)
class Coded:
    """Each row's place in `names`, or −1 where it has no value."""

    codes: np.ndarray
    names: list[str]

    def __getitem__(self, rows: np.ndarray) -> "Coded":
        return Coded(self.codes[rows], self.names)

    def spelled(self) -> np.ndarray:
        return np.array([*self.names, None], dtype=object)[self.codes]


def spell(value: Any) -> str:
    """1, 1.0 and "1.0" are one class: an empty cell is enough to turn a column of integers into floats."""
    text = re.sub(r"^(-?\d+)\.0+$", r"\1", str(value).strip())
    return normalize("NFKC", text) if text.isdecimal() else text  # An East Asian keyboard's wide digits.


def categories(column: pd.Series) -> Coded:
    codes, values = encode(column.name, column)
    spelled = [spell(value) for value in values]
    places = {name: place for place, name in enumerate(dict.fromkeys(filter(None, spelled)))}
    return Coded(np.array([places.get(name, -1) for name in [*spelled, ""]], np.int32)[codes], list(places))


def are_numbers(names: Sequence[str]) -> bool:
    return all(re.fullmatch(r"[-+]?\d+(\.\d+)?(e[-+]?\d+)?", name) for name in names)


def class_names(labels: Coded, classes: Sequence[Any] | None) -> list[str]:
    """The model's classes in the order of its outputs: as given, or else sorted, and numbers by value."""
    if classes is None:
        return sorted(labels.names, key=float) if are_numbers(labels.names) else sorted(labels.names)
    names = [spell(name) for name in classes]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"--classes lists {repeated[0]!r} twice. Name each of the model's outputs once.")
    places = places_among(labels.names, names)
    if -1 in places:
        raise InputError(
            f"The label {labels.names[places.index(-1)]!r} is not among the model's classes "
            f"({few(names)}). List them all with --classes, in the order of the model's outputs."
        )
    return names


def among(column: Coded, classes: list[str]) -> Coded:
    return Coded(np.array([*places_among(column.names, classes), -1], np.int32)[column.codes], classes)


def places_among(names: list[str], classes: list[str]) -> list[int]:
    """Each name's place, whatever its letter case and with true for 1, or −1."""
    known = {name.casefold(): place for place, name in enumerate(classes)}
    known |= {name: place for place, name in enumerate(classes)}
    for spelled, other in ((("0", "1"), ("false", "true")), (("false", "true"), ("0", "1"))):
        if {name.casefold() for name in classes} == set(spelled):
            known |= {name: known[same] for name, same in zip(other, spelled, strict=True)}
    return [known.get(name, known.get(name.casefold(), -1)) for name in names]


def few(names: Sequence[str], most: int = 8) -> str:
    return ", ".join([*names[:most], "…"] if len(names) > most else names)


def rows_of(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


def is_measurement(column: pd.Series) -> bool:
    """Numbers or dates, with too many values to take each as a level."""
    ordered = column.dtype.kind in "iufMm" and not isinstance(column.dtype, pd.CategoricalDtype)
    return ordered and (column.iloc[:1000].nunique() > FEW_VALUES or column.nunique() > FEW_VALUES)


def may_be_codes(column: pd.Series) -> bool:
    """Whole numbers that repeat can be ages, or sites whose order means nothing."""
    values = column.dropna()
    return (
        column.dtype.kind in "iuf" and bool((values % 1 == 0).all()) and values.nunique() <= len(values) / 2
    )


def levels(column: pd.Series) -> Coded:
    """Each value is a level, and so is having none."""
    return _with_missing(categories(column))


def intervals(column: pd.Series, count: int, by: np.ndarray) -> Coded:
    """Levels that hold as equally many of the rows `by` as ties allow."""
    present = column.notna().to_numpy()
    values = column[present].to_numpy()
    ranked = np.sort(values[by[present]])
    if not len(ranked):
        return Coded(np.zeros(len(column), np.int32), [MISSING])
    # A value goes whole to the level of its middle row, so that a crowd of equal values cannot swallow all.
    distinct, starts, sizes = np.unique(ranked, return_index=True, return_counts=True)
    firsts = np.flatnonzero(np.diff((starts + sizes / 2) * count // len(ranked), prepend=-1))
    lasts = [*(firsts[1:] - 1), -1]
    codes = np.full(len(column), -1, np.int32)
    codes[present] = np.searchsorted(distinct[firsts[1:]], values, side="right")
    for digits in range(3, 18):
        ends = [[_short(distinct[end], digits) for end in pair] for pair in zip(firsts, lasts, strict=True)]
        if len(set(names := [" to ".join(dict.fromkeys(pair)) for pair in ends])) == len(ends):
            break
    return _with_missing(Coded(codes, names))


def _short(value: Any, digits: int) -> str:
    if isinstance(value, np.datetime64 | pd.Timestamp):
        return str(pd.Timestamp(value))[: 10 if digits == 3 else None]
    if isinstance(value, float | np.floating):
        return spell(float(f"{value:.{digits}g}") if abs(value) < 10**digits else round(value, digits - 3))
    return str(value)


def _with_missing(coded: Coded) -> Coded:
    return Coded(np.where(coded.codes < 0, len(coded.names), coded.codes), [*coded.names, MISSING])


def units(column: pd.Series) -> np.ndarray:
    """A number for each patient or video. A row that names none is a unit of its own."""
    codes, names = pd.factorize(column)
    if not pd.api.types.is_numeric_dtype(names):
        nameless = names.astype(str).str.lower().isin(NOT_AVAILABLE)
        codes = np.where(np.append(nameless, True)[codes], -1, codes)
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)
