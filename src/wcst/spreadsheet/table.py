"""From a file to a table of numbers, dates and text."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from wcst.errors import InputError
from wcst.spreadsheet.delimited import delimited_rows
from wcst.spreadsheet.excel import excel_rows
from wcst.spreadsheet.layout import MAX_ROWS, read_cells
from wcst.spreadsheet.names import find_column
from wcst.spreadsheet.values import Column, as_text

MAX_BYTES = 10**9

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected workbook",
    b"\x1f\x8b": "compressed with gzip",
    b"PAR1": "a Parquet file",
    b"%PDF": "a PDF document",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
}


def read_table(
    path: Path | str,
    *,
    sheet: str | None = None,
    text: bool | Collection[str] = False,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV or Excel file. The index holds each row's number in the file.

    `text` names the columns to keep as they are written, or is True for all. Empty cells are missing.
    `encoding` overrules the one that is detected.
    `.attrs["notes"]` lists what was assumed or left out, as sentences for the user.
    """
    path, notes = Path(path), list[str]()
    content = _read(path)
    workbook = content.startswith(b"PK\x03\x04")
    if workbook:
        rows, separator = excel_rows(path, content, sheet), ""
    elif sheet is not None:
        raise InputError(f"{path} is not an Excel workbook, so it has no sheet {sheet!r}. Leave that out.")
    else:
        rows, separator = delimited_rows(path, content, encoding, notes)
    cells = read_cells(path, rows, notes)
    if isinstance(text, bool):
        kept = set(cells) if text else set()
    else:
        kept = {find_column(cells, name, path) for name in ([text] if isinstance(text, str) else text)}
    columns = {name: Column(path, cells[name]) for name in cells if name not in kept}
    shown = {column.marks for column in columns.values()} & {".", ","}
    usual = "," if separator == ";" else "."
    if workbook:
        # Its own numbers arrive with a point whatever its locale, so they prove nothing about text cells.
        shown, usual = set(), "," if "," in shown else "."
    table = pd.DataFrame(
        {
            name: as_text(cells[name]) if name in kept else columns[name].parse(shown, usual, notes)
            for name in cells
        }
    )
    table.attrs["notes"] = notes
    return table


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than {MAX_BYTES:,} bytes. Take a sample of its rows.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Give a CSV, TSV or Excel file.") from None
    for start, what in _OTHER_FORMATS.items():
        if content.startswith(start):
            raise InputError(f"{path} is {what}. Give the table as CSV, TSV or Excel (.xlsx).")
    if content.count(b"\n") > MAX_ROWS + 1:
        raise InputError(f"{path} has more than {MAX_ROWS:,} rows. Take a sample of it.")
    return content
