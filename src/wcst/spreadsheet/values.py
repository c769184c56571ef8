"""What a column of text holds: numbers and dates as they are typed, or words."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wcst.errors import InputError

FEW_VALUES = 20
_HEAD = 2000
# Among words these stay words: NA is a country. In a label, None or ? may be a class even among numbers.
NOT_AVAILABLE = frozenset(["", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null"])
_NO_VALUE = NOT_AVAILABLE | {"none", "-", "--", "–", "—", "?", "."}
_INVISIBLE = "\ufeff\u200b\x1a" + "".join(filter(str.isspace, map(chr, range(0x3001))))
# A leading zero or a very long run of digits marks a code, which stays text.
_WHOLE = r"(?:0|[1-9]\d{0,17}|[1-9]\d{0,2}(?:[GROUP '’]\d{3}){1,5})"
_DIGITS = rf"(?:{_WHOLE}(?:[POINT]\d*)?|[POINT]\d+)(?:e[-+]?\d\d?\d?)?"
_NUMBERS = rf"(?ai)(?:[-+−]?[$€£¥]? ?(?:{_DIGITS}|inf|infinity) ?[$€£¥%]?\n)++"
_OWED = re.compile(r"(?m)^\((.*)\)$|^(.*[.,].*)-$")  # An accountant's (5) or 5.00-, but 60- is an age group.
_MONTH = r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(  # pandas would also take May, 2024 or the version 1.2.10 for one.
    rf"(?i)(?:(?!(?:\d\.\d\d?|\d\d\.\d)\.\d\d$)"
    rf"(?:\d\d?([-/.]) ?\d\d?\1 ?\d{{2,4}}|\d{{4}}([-/.:])\d\d?\2\d\d?)"
    rf"|(?:[a-z]+day, )?(?:\d\d?\.?[ -]{_MONTH}[ -]|{_MONTH} \d\d?,? )\d{{2,4}})(?:,?[ T]\d\d?:\d\d.*)?"
)


def clean(cells: pd.DataFrame) -> pd.DataFrame:
    """Without what nobody sees: spaces around a cell, and the way in which its accents are stored."""
    return pd.concat([_clean(column.astype(str)) for _, column in cells.items()], axis=1)


def _clean(column: pd.Series) -> pd.Series:
    # Arrow's test is many times as fast as a pattern, and most columns need no more.
    with suppress(UnicodeError):
        cells = pa.array(column)
        if pc.all(pc.ascii_is_printable(cells)).as_py():
            padded = pc.any(pc.or_(pc.starts_with(cells, " "), pc.ends_with(cells, " "))).as_py()
            return column.str.strip(" ") if padded else column
    return column.str.strip(_INVISIBLE).str.normalize("NFC")


def is_measure(cell: str) -> bool:
    return bool(_numbers([cell]) or _DATE.fullmatch(cell))


class Column:
    """A long column is first judged by its head, and is gone through cell by cell only if it has to be."""

    def __init__(self, text: pd.Series) -> None:
        self.text = text
        self._head = Column(text.iloc[:_HEAD]) if len(text) > _HEAD else None

    @cached_property
    def _coded(self) -> tuple[list[str], np.ndarray]:
        """The cells that hold a value, and each row's place among them, or -1."""
        codes, cells = self.text.factorize()
        given = ~cells.astype(str).str.lower().isin(_NO_VALUE)
        return cells[given].tolist(), np.append(np.where(given, given.cumsum() - 1, -1), -1)[codes]

    @property
    def distinct(self) -> list[str]:
        return self._coded[0]

    @cached_property
    def _is_words(self) -> bool:
        head = self._head
        return head is not None and bool(head.distinct) and not head.numbers and not _dates(head.distinct)

    @cached_property
    def _plain(self) -> pd.Series | None:
        """Many numbers as programs write them, which Arrow reads at once."""
        if self._head is None or len(self._head.distinct) <= FEW_VALUES:
            return None
        with suppress(pa.ArrowInvalid):
            cells, readings = pa.array(self.text), self._head.numbers
            if readings.keys() == {"."} and readings["."].dtype == float:
                return pd.Series(cells.cast(pa.float64()).to_numpy(zero_copy_only=False), self.text.index)
            if len(readings) == 2 and not cells.null_count:
                whole = cells.cast(pa.int64())
                same = pc.and_(pc.equal(whole.cast(cells.type), cells), pc.less(pc.abs(whole), 10**18))
                return pd.Series(whole.to_numpy(), self.text.index) if pc.all(same).as_py() else None
        return None

    @cached_property
    def numbers(self) -> dict[str, np.ndarray]:
        """Under each decimal mark that fits all cells, the distinct ones as numbers, or the head's."""
        if self._head is not None and (self._is_words or self._plain is not None):
            return self._head.numbers
        return _numbers(self.distinct)

    def holds(self, mark: str) -> bool:
        return not self._is_words and self._plain is None and mark in "".join(self.distinct)

    def measures(self, point: str | None = None) -> pd.Series | None:
        """The numbers or dates, if all cells are. `point` is the file's decimal mark, if that is known."""
        if self._is_words or self._plain is not None:
            return self._plain
        readings = [self.numbers[point]] if point in self.numbers else list(self.numbers.values())
        readings = readings or _dates(self.distinct)
        if not readings:
            return None
        differ = readings[0] != readings[-1]
        if differ.any():
            numbers = "decimals or grouped thousands. Save numbers without grouping"
            doubt = numbers if self.numbers else "the day or the month first. Write dates as 2024-01-31"
            cell, name = self.distinct[differ.argmax()], self.text.name
            raise InputError(f"row {self._row(cell)}, column {name!r}: {cell!r} could have {doubt}.")
        whole_with_gaps = readings[0].dtype == np.int64 and (self._coded[1] < 0).any()
        values = pd.Series(readings[0], dtype="Int64" if whole_with_gaps else None)
        return values.reindex(self._coded[1]).set_axis(self.text.index)

    def as_written(self, measures: pd.Series) -> pd.Series:
        """The `measures` if they print as the cells are spelled, but for a decimal comma; else the text."""
        text = self.text.mask(self.text.str.lower().isin(NOT_AVAILABLE))
        cells = text.dropna().drop_duplicates().str.replace(",", ".").str.removesuffix(".0")
        printed = [str(value).removesuffix(".0") for value in measures[cells.index]]
        return measures if cells.is_unique and cells.tolist() == printed else text

    def merges(self, measures: pd.Series) -> bool:
        """Whether reading a few distinct cells as numbers would make two equal, as 1.1 and 1.10 would be."""
        if self._plain is not None:
            return False
        few = self.distinct if len(self.distinct) <= FEW_VALUES else []
        return bool(few) and measures.nunique() < len({cell.removesuffix(".0") for cell in few} - {"-0"})

    def slips(self) -> list[str]:
        """A note that names the odd cell, if a column of nearly all numbers or dates has to stay text."""
        many = self._head is not None and len(self._head.distinct) >= 100
        sample = (self._head if self._head and many else self).distinct[:100]
        if len(sample) < 5 or sum(map(is_measure, sample)) < 0.8 * len(sample):
            return []
        odd = next((cell for cell in self.distinct if not is_measure(cell)), "")
        cause = f"{odd!r} in row {self._row(odd)} is no number or date" if odd else "it mixes formats"
        return [] if odd.isdigit() else [f"Column {self.text.name!r} was read as text: {cause}."]

    def _row(self, cell: str) -> int:
        return int((self.text == cell).idxmax())


def _numbers(cells: Sequence[str]) -> dict[str, np.ndarray]:
    """The numbers under each decimal mark that fits all cells. Floats would merge long ids."""
    text = normalize("NFKC", "\n".join(cells)) + "\n"  # One match of all lines is far quicker than one each.
    if text.count("\n") != len(cells):  # There are no cells, or one holds a line break.
        return {}
    if ")\n" in text or "-\n" in text:
        text = _OWED.sub(r"-\1\2", text)
    readings = {}
    for point, group in ((".", ","), (",", ".")):
        if re.fullmatch(_NUMBERS.replace("POINT", point).replace("GROUP", group), text):
            plain = text.translate(str.maketrans(f"{point}−", ".-", f"{group} '’$€£¥%"))
            readings[point] = np.array(plain.split(), float if re.search("[.eEiI]", plain) else np.int64)
            if "%" in text:
                readings[point] = readings[point] / [100 if "%" in cell else 1 for cell in text.splitlines()]
    return readings


def _dates(cells: Sequence[str]) -> list[pd.DatetimeIndex]:
    """The ways in which all cells are dates: none, one, or two where the day or the month could be first."""
    if not cells or not all(map(_DATE.fullmatch, cells)):
        return []
    orders = {tuple(_year_first(cell, day_first) for cell in cells) for day_first in (True, False)}
    readings = (pd.to_datetime(list(texts), format="mixed", utc=True, errors="coerce") for texts in orders)
    return [dates.tz_localize(None) for dates in readings if not dates.hasnans]


def _year_first(cell: str, day_first: bool) -> str:
    if not (match := re.fullmatch(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b(.*)", cell)):
        return cell.replace(":", "-", 2) if cell[4] == ":" else cell  # As EXIF has them.
    day, mark, month, year, time = match.groups()
    day, month = (day, month) if day_first or mark == "." else (month, day)  # With dots, the day is first.
    if len(year) == 2:
        year = f"20{year}" if year < "69" else f"19{year}"
    return f"{year}-{month:0>2}-{day:0>2}{time}"
