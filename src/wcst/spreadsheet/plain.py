"""A quick way to the cells of a large CSV file that is as programs write them: UTF-8, and a row a line.

On a million rows the general reader takes 2.4 times as long, and 1.7 times the memory.
"""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from wcst.spreadsheet.grid import check_size, row_widths

LARGE = 1_000_000
"""Bytes. Under this, the general reader is as quick."""
_CHUNK = 1 << 23


def head_of(path: Path) -> str | None:
    """The first lines, if they are UTF-8 and begin with the table."""
    with path.open("rb") as file:
        content = file.read(LARGE).rpartition(b"\n")[0]
    try:
        head = content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeError:
        return None
    return head if head and "\r" not in head and "sep=" not in head[:9].lower() else None


def plain_grid(path: Path, head: str, separator: str) -> pd.DataFrame | None:
    """What `csv_grid` gives, without holding the file's text. None unless every row is regular."""
    if (lines := _regular_lines(path)) is None:
        return None
    names = [str(place) for place in range(row_widths(head, separator)[0])]
    check_size(path, lines - 1, len(names))
    try:
        with pa.OSFile(str(path)) as file:
            table = pyarrow.csv.read_csv(
                file,
                pyarrow.csv.ReadOptions(use_threads=False, block_size=_CHUNK, column_names=names),
                pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
            )
    except pa.ArrowInvalid:
        return None
    if len(table) != lines:
        return None
    cells = table.to_pandas().set_axis(range(len(names)), axis=1)
    return cells.set_axis(cells.index + 1)


def _regular_lines(path: Path) -> int | None:
    lines = quotes = 0
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK) + file.readline():
            if b"\0" in chunk or (b"`" in chunk and b"\n```" in b"\n" + chunk):
                return None
            if b'"' in chunk:
                if b' "' in chunk:  # Only the general reader skips spaces before a quotation mark.
                    return None
                quotes += chunk.count(b'"')
            lines += chunk.count(b"\n") + (not chunk.endswith(b"\n"))
    return None if quotes % 2 else lines
