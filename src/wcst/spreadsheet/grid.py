"""Every cell of a CSV file or of a workbook's sheet, as text."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from itertools import islice
from pathlib import Path

import pandas as pd

from wcst.errors import InputError, suggestion

MAX_BYTES, MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 10**9, 5_000_000, 2_000, 100_000_000
ADVICE = "Name every column, close every quotation mark, and quote any cell that holds the separator."
_AS_WRITTEN = {"header": None, "na_filter": False}


def check_size(path: Path, rows: int, columns: int) -> None:
    if rows > (most := min(MAX_ROWS, MAX_CELLS // max(columns, 1))):
        raise InputError(f"{path} has more than {most:,} rows of {columns} columns. Take a sample of it.")


def first_lines(text: str) -> list[str]:
    return [line[0] for line in islice(re.finditer("(?m)^.*", text), 500)]


def row_widths(text: str, separator: str) -> list[int]:
    csv.field_size_limit(MAX_BYTES)
    rows = csv.reader(first_lines(text), delimiter=separator, skipinitialspace=True)
    return [len(row) for row in rows]


def agreement(text: str, separator: str) -> int:
    """How many of the first rows the separator cuts into the commonest number of cells, two or more."""
    return max(Counter(width for width in row_widths(text, separator) if width > 1).values(), default=0)


def csv_grid(path: Path, text: str, separator: str) -> pd.DataFrame:
    """Indexed by the rows' numbers in the file."""
    width, lines = max(*row_widths(text, separator), 1), text.count("\n") + (not text.endswith("\n"))
    check_size(path, lines - 1, width)
    dialect = {"sep": separator, "skipinitialspace": True, "skip_blank_lines": False}
    try:
        cells = pd.read_csv(
            io.BytesIO(text.encode()), names=range(width), dtype=str, **dialect, **_AS_WRITTEN
        )
    except pd.errors.ParserError as error:
        opened = re.search(r"EOF inside string starting at row (\d+)", str(error))
        cause = f"row {int(opened[1]) + 1}: a quotation mark is left open" if opened else str(error).strip()
        raise InputError(f"{path}, {cause}. {ADVICE}") from None
    if cells.empty or len(cells) >= lines:
        return cells.set_axis(cells.index + 1)
    # Cells hold line breaks, or a stray quote has swallowed rows, which pandas allows.
    breaks, written = cells.map(lambda cell: cell.count("\n")).sum(axis=1), text.split("\n")
    cells.index = cells.index + 1 + breaks.cumsum() - breaks
    for row, more in zip(cells.index[breaks > 0], breaks[breaks > 0], strict=True):
        try:
            list(csv.reader(written[row - 1 : row + more], delimiter=separator, strict=True))
        except csv.Error:
            raise InputError(f"{path}, row {row}: a quotation mark is left open. {ADVICE}") from None
    return cells


def sheet_grid(path: Path, content: bytes, sheet: str | None) -> pd.DataFrame:
    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) > 2 * MAX_BYTES:
            raise ValueError(f"it unpacks to over {2 * MAX_BYTES:,} bytes")
        with warnings.catch_warnings(action="ignore"), pd.ExcelFile(io.BytesIO(content), "openpyxl") as book:
            if sheet is None:
                names = [page.title for page in book.book.worksheets if page.sheet_state == "visible"]
                filled = {name: book.parse(name, header=None, nrows=200).count(axis=1) for name in names}
                names = [name for name in names if (filled[name] > 1).sum() > 1] or names[:1]
            else:
                names = [name for name in book.sheet_names if name.lower().split() == sheet.lower().split()]
            cells = book.parse(names[0], dtype=object, **_AS_WRITTEN) if len(names) == 1 else None
    except Exception as error:  # openpyxl has no error of its own for a damaged file.
        raise InputError(f"{path} is damaged or no workbook ({error}). Save it as .xlsx or CSV.") from None
    if not names:
        raise InputError(f"{path} has no sheet {sheet!r}. {suggestion(sheet or '', book.sheet_names)}")
    if cells is None:
        raise InputError(f"{path} has tables on several sheets: {', '.join(names)}. Choose one with --sheet.")
    cells = cells.map(lambda cell: "" if pd.isna(cell) else str(cell).removesuffix(" 00:00:00"))
    return cells.set_axis(cells.index + 1)
