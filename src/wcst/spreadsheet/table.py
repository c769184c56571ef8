"""From a file to a table of numbers, dates and text."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unicodedata import normalize

import chardet
import pandas as pd

from wcst.errors import InputError, suggestion
from wcst.spreadsheet import aligned, grid, plain, records
from wcst.spreadsheet.layout import cut_table
from wcst.spreadsheet.values import Column

Names = Collection[str]
_ERRORS = ["", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"]
# Not cp1250, cp1253 or cp1255: with few accents to go by, they win over the far commoner cp1252.
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32"]
_ENCODINGS = [*_UNICODE, "cp1251", "cp1252", "cp1256", "cp932", "cp949", "gb18030", "big5"]
_detect = partial(chardet.detect, max_bytes=grid.MAX_BYTES, include_encodings=_ENCODINGS)
_FORMATS = "Give a CSV, TSV, JSON, Parquet or .xlsx file; an old or locked workbook must be saved anew."


@dataclass(frozen=True)
class Written:
    """A table whose values are not yet interpreted, and sentences on what was assumed or left out."""

    path: Path
    text: pd.DataFrame
    separator: str
    notes: list[str]

    def column(self, name: str) -> str:
        return find_column(self.text, name, self.path)

    def parse(
        self, text: Names = (), categories: Names = (), measures: Names = (), strict: bool = False
    ) -> pd.DataFrame:
        """The table with numbers and dates wherever a whole column holds them, but for those in `text`.

        Columns in `categories` keep their spelling. One that can be read in two ways stays text, unless it
        is in `measures` or the reading is `strict`: then it is an error.
        """
        kept, spelled, measured = ({*map(self.column, names)} for names in (text, categories, measures))
        table = self.text.copy()
        columns = {name: Column(table[name]) for name in table if name not in kept}
        shown = {point for column in columns.values() if len(column.numbers) == 1 for point in column.numbers}
        # A workbook's own numbers arrive with a point whatever its locale, and prove nothing about its text.
        proven = min(shown) if len(shown) == 1 and self.separator else None
        usual = "," if self.separator == ";" or (not self.separator and "," in shown) else "."
        for name, column in columns.items():
            try:
                values = column.measures(proven or (usual if column.holds(usual) else None))
            except InputError as error:
                if strict or name in measured:
                    raise InputError(f"{self.path}, {error} Or have the column read as text.") from None
                self.notes.append(f"In {error} Until then the column is text.")
                continue
            if values is None:
                self.notes.extend(column.slips())
            elif name in spelled or (name not in measured and column.merges(values)):
                table[name] = column.as_written(values)
            else:
                table[name] = values
        return table


def read_table(
    path: Path | str, *, sheet: str | None = None, text: bool | Names = False, encoding: str | None = None
) -> pd.DataFrame:
    """Read a table. Its index is each row's number in the file, and `.attrs["notes"]` says what was assumed.

    `text` names the columns to keep as they are written, or is True for all. Empty cells are missing.
    """
    written = read_written(path, sheet, encoding, strict=True)
    if isinstance(text, bool):
        text = list(written.text) if text else []
    table = written.parse([text] if isinstance(text, str) else text, strict=True)
    table.attrs["notes"] = written.notes
    return table


def read_written(
    path: Path | str, sheet: str | None = None, encoding: str | None = None, strict: bool = False
) -> Written:
    """A table's cells as text. Columns that share a name are told apart or, if `strict`, refused."""
    path = Path(path)
    notes: list[str] = []
    cells, separator = _cells(path, sheet, encoding, notes)
    names = pd.Series([" ".join(name.split()) or f"column {i}" for i, name in enumerate(cells, start=1)])
    names = names[[bool(name) or (column != "").any() for name, column in cells.items()]]
    if len(names) > grid.MAX_COLUMNS:
        raise InputError(f"{path} has more than {grid.MAX_COLUMNS:,} columns. Keep those that matter.")
    if strict and names.duplicated().any():
        name = names[names.duplicated(keep=False)].iloc[0]
        raise InputError(f"{path}: two columns are named {name!r}. Rename one, or add a header.")
    names = _made_distinct(names, cells, notes)
    cells = cells.iloc[:, names.index].set_axis(names.tolist(), axis=1).rename_axis("row")
    for name, column in cells.items():
        if (empty := column.isin(_ERRORS)).any():
            cells[name] = column.mask(empty)
    return Written(path, cells, separator, notes)


def _made_distinct(names: pd.Series, cells: pd.DataFrame, notes: list[str]) -> pd.Series:
    """The columns' names by place. Of two alike, a copy is dropped, and any other is called by its place."""
    first_places: dict[str, int] = {}
    for place, name in names[names.duplicated(keep=False)].items():
        first = first_places.setdefault(name, place)
        if first != place and cells.iloc[:, first].equals(cells.iloc[:, place]):
            names = names.drop(place)
            notes.append(f"Column {name!r} is there twice, with the same values, and was read once.")
    for place, name in names[names.duplicated(keep=False)].items():
        names[place] = f"{name} (column {place + 1})"
    return names


def fold(name: str) -> str:
    """A name without its letter case, stray spaces or Unicode form."""
    return " ".join(normalize("NFKC", name).casefold().split())


def find_column(table: pd.DataFrame, name: str, path: Path | str) -> str:
    """The column that `name` means, as the table spells it. `path` is only for the message."""
    matches = [name] if name in table else [column for column in table if fold(str(column)) == fold(name)]
    if len(matches) > 1:
        raise InputError(f"{path}: {name!r} could be {matches[0]!r} or {matches[1]!r}. Spell it exactly.")
    if matches:
        return str(matches[0])
    doubled = [str(each) for each in table if fold(str(each)).startswith(fold(f"{name} (column "))]
    if doubled:
        raise InputError(
            f"{path}: two columns are named {name!r}, and their values differ. Name one as {doubled[0]!r} or "
            f"{doubled[-1]!r}."
        )
    hints = [suggestion(case(name), map(str, table)) for case in (str, str.lower, str.title, str.upper)]
    hint = next((hint for hint in hints if hint.endswith("?")), hints[0])  # A near miss beats a list.
    raise InputError(f"{path} has no column {name!r}. {hint}")


def _cells(path: Path, sheet: str | None, encoding: str | None, notes: list[str]) -> tuple[pd.DataFrame, str]:
    try:
        size = path.stat().st_size
        if size > grid.MAX_BYTES:
            raise InputError(f"{path} is larger than {grid.MAX_BYTES:,} bytes. Take a sample of its rows.")
        if size > plain.LARGE and not (sheet or encoding) and (found := _plain_cells(path, notes)):
            return found
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if content.startswith(b"PK\x03\x04"):
        return cut_table(path, grid.sheet_grid(path, content, sheet), (), notes), ""
    if sheet is not None:
        raise InputError(f"{path} is not an Excel workbook, so it has no sheet {sheet!r}. Leave that out.")
    if content.startswith(b"PAR1"):
        return records.parquet_table(path, content, notes), ""
    text = _decode(path, content, encoding, notes)
    if records.is_json(path, text):
        return records.json_table(path, text, notes), ""
    if (separator := _separator(path, text)) == " ":
        return aligned.aligned_table(path, text, notes), " "
    cells, widths = grid.csv_grid(path, text, separator), grid.row_widths(text, separator)
    return cut_table(path, cells, widths, notes), separator


def _separator(path: Path, text: str) -> str:
    # The first wins a draw: commas turn up inside cells far more often than tabs or semicolons do.
    votes = {separator: grid.agreement(text, separator) for separator in "\t;,|"}
    separator = max(votes, key=votes.__getitem__) if any(votes.values()) else ","
    return " " if aligned.is_aligned(path, text, votes[separator]) else separator


def _plain_cells(path: Path, notes: list[str]) -> tuple[pd.DataFrame, str] | None:
    head = plain.head_of(path)
    if head is None or records.is_json(path, head) or (separator := _separator(path, head)) == " ":
        return None
    if (cells := plain.plain_grid(path, head, separator)) is None:
        return None
    return cut_table(path, cells, grid.row_widths(head, separator), notes), separator


def _decode(path: Path, content: bytes, given: str | None, notes: list[str]) -> str:
    encoding = given or _detect(content)["encoding"] or "utf-8"
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except (LookupError, UnicodeError):
        raise InputError(f"{path} is no {encoding} text. {_FORMATS} Or name its --encoding.") from None
    if not (given or text.isascii() or encoding.lower().startswith("utf")):
        notes.append(f"The file was read as {encoding}. If names look wrong, name its --encoding.")
    # A NUL would end a cell for pandas. A fence comes along from Markdown, and sep= is meant for Excel.
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    return re.sub(r'\n(?:```.*|"?(?:sep|SEP)=."?)(?=\n|$)', "\n", "\n" + text)[1:]
