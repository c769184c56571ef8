"""Deciding what a column of text holds: numbers, dates or words."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from wcst.errors import InputError
from wcst.spreadsheet.dates import date_readings, is_date
from wcst.spreadsheet.numbers import decimal_marks, is_number, parse_numbers

_ERRORS = ["", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"]
# Among words these stay words: NA is a country, and None a fair name for a class.
_NO_VALUE = frozenset(
    ["na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "-", "--", "–", "—", "?", "."]
)


def as_text(cells: pd.Series) -> pd.Series:
    return cells.mask(cells.isin(_ERRORS)).infer_objects()


@dataclass
class Column:
    path: Path
    cells: pd.Series

    @cached_property
    def distinct(self) -> list[str]:
        """The different cells that hold a value, in the file's order."""
        cells = self.cells.unique()
        return [c for c in cells if c not in _ERRORS and (len(c) > 4 or c.lower() not in _NO_VALUE)]

    @cached_property
    def marks(self) -> str:
        return decimal_marks(self.distinct) if self.distinct else ""

    def parse(self, shown: set[str], usual: str, notes: list[str]) -> pd.Series:
        """`shown` are the decimal marks that other columns prove, and `usual` that of this kind of file."""
        if self.marks:
            numbers = parse_numbers(self.distinct, self._decimal_mark(shown, usual))
            return self._spread(pd.array(numbers, dtype="Int64") if numbers.dtype == np.int64 else numbers)
        readings = date_readings(self.distinct) if self.distinct else []
        if len(readings) > 1:
            cell = self.distinct[int(np.argmax(readings[0] != readings[1]))]
            raise self._ambiguous(cell, "have the day or the month first", "Write dates as 2024-01-31")
        if readings:
            return self._spread(readings[0].array)
        self._note_odd_cell(notes)
        return as_text(self.cells)

    def _decimal_mark(self, shown: set[str], usual: str) -> str:
        marked = next((cell for cell in self.distinct if "." in cell or "," in cell), None)
        if len(self.marks) == 1 or marked is None:
            return self.marks[0]
        if len(shown) == 1:
            return next(iter(shown))
        if usual in marked:
            return usual
        raise self._ambiguous(marked, "have decimals or grouped thousands", "Save numbers without grouping")

    def _spread(self, values: np.ndarray | pd.api.extensions.ExtensionArray) -> pd.Series:
        places = pd.Index(self.distinct, dtype=object).get_indexer(self.cells)
        column = pd.Series(pd.api.extensions.take(values, places, allow_fill=True), self.cells.index)
        return column.astype(np.int64) if column.dtype == "Int64" and not column.hasnans else column

    def _note_odd_cell(self, notes: list[str]) -> None:
        """One slip turns a measurement into text, which the user should hear of."""
        for test, what in ((is_number, "a number"), (is_date, "a date")):
            sample = self.distinct[:100]
            if len(sample) < 5 or sum(map(test, sample)) < 0.8 * len(sample):
                continue
            odd = next((cell for cell in self.distinct if not test(cell)), None)
            told = f"Column {self.cells.name!r} was read as text"
            if odd is None:
                notes.append(f"{told}: its cells fit no single format.")
            elif not odd.isdigit():
                notes.append(f"{told}: {odd!r} in row {self._row(odd)} is not {what}.")

    def _row(self, cell: str) -> int:
        return int((self.cells == cell).idxmax())

    def _ambiguous(self, cell: str, could: str, remedy: str) -> InputError:
        return InputError(
            f"{self.path}, row {self._row(cell)}, column {self.cells.name!r}: {cell!r} could {could}. "
            f"{remedy}, or have the column read as text (`wcst balance --discrete COLUMN`)."
        )
