"""Finding the table among a file's rows: its header, its body, and what only surrounds them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from wcst.errors import InputError
from wcst.spreadsheet.dates import is_date
from wcst.spreadsheet.delimited import Row
from wcst.spreadsheet.numbers import is_number

MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 100_000_000

_VALUE = re.compile(r"[-+]?\d[\d.,:/ -]*")
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt):?", re.IGNORECASE)
_INVISIBLE = "\ufeff\u200b\x1a"


def clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip().strip(_INVISIBLE).strip())


def read_cells(path: Path, rows: Iterator[Row], notes: list[str]) -> pd.DataFrame:
    """The body's cells as text, under the header's names, indexed by their row numbers in the file."""
    filled = (row for row in rows if clean("".join(row[1])))
    head = [(number, [clean(cell) for cell in cells]) for number, cells in islice(filled, 200)]
    if not head:
        raise InputError(f"{path} is empty. It needs a row of column names, and rows below it.")
    start = _header([cells for _, cells in head])
    number, header = head[start]
    if start:
        notes.append(f"Row {number} was taken as the header, and the rows above it left out.")
    _check_header(path, number, header)
    if not any(header[len(header) - 1 :]) or path.suffix.lower().startswith(".xls"):
        header = header + [""] * (max(len(cells) for _, cells in head) - len(header))
    if _is_units([cells for _, cells in head[start + 1 :]]):
        notes.append(f"Row {head.pop(start + 1)[0]} was taken for units, and left out.")
    table = _body(path, chain(head[start + 1 :], filled), len(header))
    repeated = np.logical_and.reduce([table[i] == name for i, name in enumerate(header) if name])
    table = _without_footer(table[~repeated] if repeated.any() else table, notes)
    if table.empty:
        raise InputError(
            f"{path} has no rows below its header in row {number}. Check that it was saved whole."
        )
    names = {i: " ".join(name.split()) or f"column {i + 1}" for i, name in enumerate(header)}
    empty = [i for i, name in enumerate(header) if not name and (table[i] == "").all()]
    table = table.drop(columns=empty).rename(columns=names)
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise InputError(
            f"{path}, row {number}: two columns are named {twice!r}. Rename one, or add the missing header."
        )
    return table


def _header(rows: list[list[str]]) -> int:
    """The first row that spans the table. Titles and remarks above it are narrower."""
    spans = [{i for i, cell in enumerate(cells) if cell} for cells in rows]
    below = spans[len(spans) // 2 :]
    used = {i for i, times in Counter(chain(*below)).items() if times > len(below) / 2}
    least = min(2, max(map(len, spans)))
    wide = [i for i, span in enumerate(spans) if len(span) >= least and 2 * len(span & used) >= len(used)]
    # pandas and R leave the first column without a name.
    whole = next((i for i in wide if used - {0} <= spans[i]), None)
    if whole is not None and _reads_like_names(rows[whole], rows[whole + 1 :]):
        return whole
    return wide[0] if wide else 0


def _reads_like_names(cells: list[str], below: list[list[str]]) -> bool:
    if any(_VALUE.fullmatch(cell) for cell in cells):
        return False
    others = (row for row in below if row != cells)
    return not any(name and name == cell for row in others for name, cell in zip(cells, row, strict=False))


def _is_units(rows: list[list[str]]) -> bool:
    """Whether the first row has nothing but words, and those only above numbers and dates."""
    if len(rows) < 3:
        return False
    filled = [i for i, cell in enumerate(rows[0]) if cell]
    below = [cells[i] for cells in rows[1:] for i in filled if i < len(cells) and cells[i]]
    words = not any(rows[0][i][0].isdigit() or is_number(rows[0][i]) or is_date(rows[0][i]) for i in filled)
    return words and bool(below) and all(is_number(cell) or is_date(cell) for cell in below)


def _check_header(path: Path, number: int, header: list[str]) -> None:
    if sum(map(bool, header)) > MAX_COLUMNS:
        raise InputError(f"{path} has more than {MAX_COLUMNS:,} columns. Keep those that matter.")
    if all(_VALUE.fullmatch(name) for name in header if name):
        raise InputError(f"{path}, row {number} holds values, not column names. Add a header above it.")


def _body(path: Path, rows: Iterator[Row], width: int) -> pd.DataFrame:
    most = min(MAX_ROWS, MAX_CELLS // width)
    numbers: list[int] = []
    parts = [[np.empty(0, dtype=object)] for _ in range(width)]
    while True:
        flat: list[str] = []
        for number, cells in islice(rows, max(200_000 // width, 1)):
            numbers.append(number)
            flat += cells if len(cells) == width else _fitted(path, number, cells, width)
        if len(numbers) > most:
            raise InputError(f"{path} has more than {most:,} rows of {width} columns. Take a sample of it.")
        if not flat:
            break
        for part, column in zip(parts, np.array(flat, dtype=object).reshape(-1, width).T, strict=True):
            # Equal cells share one string, or a long table would not fit in memory.
            codes, distinct = pd.factorize(column)
            part.append(np.array([clean(cell) for cell in distinct], dtype=object)[codes])
    index = pd.Index(numbers, name="row", dtype=np.int64)
    return pd.DataFrame({i: pd.Series(np.concatenate(p), index, dtype=object) for i, p in enumerate(parts)})


def _fitted(path: Path, number: int, cells: list[str], width: int) -> list[str]:
    if clean("".join(cells[width:])):
        raise InputError(
            f"{path}, row {number} has {len(cells)} cells, but the header has {width}. Name every column, "
            "and put quotation marks around any cell that holds the separator, such as a decimal comma."
        )
    return cells[:width] + [""] * (width - len(cells))


def _without_footer(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop a last row of totals, and remarks of one cell that an empty row sets apart."""
    end = len(table)
    for i in range(len(table) - 1, max(len(table) - 10, 0), -1):
        cells = [cell for cell in table.iloc[i] if cell]
        remark = len(cells) == 1 and (table.iloc[0] != "").sum() > 1
        if remark and table.index[i] - table.index[i - 1] == 1:
            continue
        if not remark and not (cells and _is_total(cells, table.iloc[:i])):
            break
        end = i
    if end < len(table):
        notes.append(
            f"From row {table.index[end]} on, the file holds totals or remarks, which were left out."
        )
    return table.iloc[:end]


def _is_total(cells: list[str], above: pd.DataFrame) -> bool:
    sums = bool(_TOTAL.fullmatch(cells[0])) and all(_VALUE.fullmatch(cell) for cell in cells[1:])
    return sums and not (above == cells[0]).any(axis=None)
