"""What a column of text holds: numbers and dates as they are typed, or words."""

import re
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd

from wcst.errors import InputError

FEW_VALUES = 20
# Among words these stay words: NA is a country. In a label, None or ? may be a class even among numbers.
_NOT_AVAILABLE = frozenset(["", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null"])
_NO_VALUE = _NOT_AVAILABLE | {"none", "-", "--", "–", "—", "?", "."}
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
    bare = (column.astype(str).str.strip(_INVISIBLE) for _, column in cells.items())
    return pd.concat([c if c.str.fullmatch("[ -~]*").all() else c.str.normalize("NFC") for c in bare], axis=1)


def is_measure(cell: str) -> bool:
    return bool(_numbers([cell]) or _DATE.fullmatch(cell))


class Column:
    def __init__(self, text: pd.Series) -> None:
        self.text, (codes, cells) = text, text.factorize()
        given = ~cells.astype(str).str.lower().isin(_NO_VALUE)
        self.distinct = cells[given].tolist()
        self._places = np.append(np.where(given, given.cumsum() - 1, -1), -1)[codes]  # In `distinct`, or -1.
        self.numbers = _numbers(self.distinct)

    def measures(self, point: str | None = None) -> pd.Series | None:
        """The numbers or dates, if all cells are. `point` is the file's decimal mark, if that is known."""
        readings = [self.numbers[point]] if point in self.numbers else list(self.numbers.values())
        if not (readings := readings or _dates(self.distinct)):
            return None
        if (differ := readings[0] != readings[-1]).any():
            numbers = "decimals or grouped thousands. Save numbers without grouping"
            doubt = numbers if self.numbers else "the day or the month first. Write dates as 2024-01-31"
            cell, name = self.distinct[differ.argmax()], self.text.name
            raise InputError(f"row {self._row(cell)}, column {name!r}: {cell!r} could have {doubt}.")
        whole_with_gaps = readings[0].dtype == np.int64 and (self._places < 0).any()
        values = pd.Series(readings[0], dtype="Int64" if whole_with_gaps else None)
        return values.reindex(self._places).set_axis(self.text.index)

    def as_written(self, measures: pd.Series) -> pd.Series:
        """For a label: numbers only where that merges nothing, and changes no more than a decimal comma."""
        text = self.text.mask(self.text.str.lower().isin(_NOT_AVAILABLE))
        cells = text.dropna().drop_duplicates().str.replace(",", ".").str.removesuffix(".0")
        printed = [str(value).removesuffix(".0") for value in measures[cells.index]]
        return measures if cells.is_unique and cells.tolist() == printed else text

    def merges(self, measures: pd.Series) -> bool:
        """Few values are categories, among which 1.1 is not 1.10, nor $5 the same as 5€."""
        few = self.distinct if len(self.distinct) <= FEW_VALUES else []
        return bool(few) and measures.nunique() < len({cell.removesuffix(".0") for cell in few} - {"-0"})

    def slips(self) -> list[str]:
        """One slip turns a measurement into text, which the user should hear of."""
        if len(sample := self.distinct[:100]) < 5 or sum(map(is_measure, sample)) < 0.8 * len(sample):
            return []
        odd = next((cell for cell in self.distinct if not is_measure(cell)), "")
        cause = f"{odd!r} in row {self._row(odd)} is no number or date" if odd else "it mixes formats"
        return [] if odd.isdigit() else [f"Column {self.text.name!r} was read as text: {cause}."]

    def _row(self, cell: str) -> int:
        return int((self.text == cell).idxmax())


def _numbers(cells: Sequence[str]) -> dict[str, np.ndarray]:
    """The numbers under each decimal mark that fits all cells. Floats would merge long ids."""
    text, readings = normalize("NFKC", "\n".join(cells)) + "\n", {}
    text = _OWED.sub(r"-\1\2", text) if ")\n" in text or "-\n" in text else text
    for point, group in (".,", ",.") if text.count("\n") == len(cells) else ():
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
    return f"{'' if len(year) == 4 else '20' if year < '69' else '19'}{year}-{month:0>2}-{day:0>2}{time}"
