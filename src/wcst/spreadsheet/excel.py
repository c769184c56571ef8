"""The rows of one sheet of an Excel workbook, as the text that a CSV file would hold."""

import datetime
import io
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from wcst.errors import InputError, suggestion
from wcst.spreadsheet.delimited import Row
from wcst.spreadsheet.names import fold

MAX_UNPACKED_BYTES = 2 * 10**9

# openpyxl has no error of its own for a damaged file.
_DAMAGE = (zipfile.BadZipFile, zlib.error, OSError, KeyError, ValueError, SyntaxError, TypeError, EOFError)


def excel_rows(path: Path, content: bytes, sheet: str | None) -> Iterator[Row]:
    import openpyxl  # Slow to import, and most tables are CSV.

    try:
        if (
            sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
            > MAX_UNPACKED_BYTES
        ):
            raise InputError(f"{path} unpacks to over {MAX_UNPACKED_BYTES:,} bytes. Save the sheet as CSV.")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # About styles, which play no part.
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        for page in book.worksheets:
            page.reset_dimensions()  # Some programs record a wrong size, which would cut the table.
        for number, cells in enumerate(_choose(path, book.worksheets, sheet).values, start=1):
            yield number, [_text(cell) for cell in cells]
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(
            f"{path} is damaged, or is not an Excel workbook. Save it as .xlsx or CSV."
        ) from None


def _choose(path: Path, pages: list[Any], sheet: str | None) -> Any:
    if sheet is not None:
        for page in pages:
            if fold(page.title) == fold(sheet):
                return page
        raise InputError(f"{path} has no sheet {sheet!r}. {suggestion(sheet, (p.title for p in pages))}")
    visible = [page for page in pages if page.sheet_state == "visible"]
    tables = [page for page in visible if _holds_a_table(page)]
    if len(tables) > 1:
        names = ", ".join(repr(page.title) for page in tables)
        raise InputError(f"{path} has tables on several sheets: {names}. Choose one with --sheet.")
    return (tables or visible or pages)[0]


def _holds_a_table(page: Any) -> bool:
    return sum(sum(cell is not None for cell in row) > 1 for row in islice(page.values, 200)) > 1


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18:
        return str(int(cell))
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    return "" if cell is None else str(cell)
