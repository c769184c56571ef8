"""Finding the table among a file's rows: its header, its body, and what only surrounds them."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from wcst.errors import InputError
from wcst.spreadsheet.grid import ADVICE
from wcst.spreadsheet.values import clean, is_measure

VALUE = re.compile(r"[-+]?\d[\d.,:/ -]*")
PICTURE = re.compile(r"(?i).+\.(jpe?g|jfif|jp2|png|bmp|gif|tiff?|webp|avif|p[bgpn]m|tga)")
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|summe|gesamt):?")


def cut_table(path: Path, grid: pd.DataFrame, widths: Sequence[int], notes: list[str]) -> pd.DataFrame:
    """The body under the header's names. `widths` are the numbers of cells in a CSV file's first rows."""
    cells = clean(grid)
    # Only rows whose first cell is empty are looked at, since going through a large table is slow.
    doubtful = cells[cells[0] == ""] if len(cells.columns) else cells
    cells = _without(cells, doubtful.index[(doubtful == "").all(axis=1)])
    if cells.empty:
        raise InputError(f"{path} is empty. It needs a row of column names, and rows below it.")
    if (number := _header(cells.iloc[:200])) != cells.index[0]:
        notes.append(f"Row {number} was taken as the header, and the rows above it left out.")
    header, body = cells.loc[number], cells.loc[number + 1 :]
    if all(map(VALUE.fullmatch, filter(None, header))) or any(map(PICTURE.fullmatch, header)):
        raise InputError(f"{path}, row {number} holds values, not column names. Add a header above it.")
    width = dict(zip(grid.index, widths, strict=False)).get(number, len(header))
    is_longer = (body.iloc[:, width:] != "").any(axis=1)
    if header.iloc[width - 1] and is_longer.any():
        row = is_longer.idxmax()
        count = body.columns[body.loc[row] != ""][-1] + 1
        raise InputError(f"{path}, row {row} has {count} cells, but the header has {width}. {ADVICE}")
    alike = body[body[0] == header[0]]  # Files that were joined repeat their header.
    body = _without(body, alike.index[(alike == header).all(axis=1)])
    if len(body) > 2 and _is_units(body.iloc[0], body.iloc[1:200]):
        notes.append(f"Row {body.index[0]} was taken for units, and left out.")
        body = body.iloc[1:]
    if body.empty:
        raise InputError(f"{path} has no rows below its header in row {number}. Was it saved whole?")
    if (end := _end(body)) < len(body):
        notes.append(f"From row {body.index[end]} on, the file holds totals or remarks, which were left out.")
    return body.iloc[:end].set_axis(header.tolist(), axis=1)


def _without(cells: pd.DataFrame, rows: pd.Index) -> pd.DataFrame:
    """The table without some rows. If they are its last ones, it is not copied."""
    kept = len(cells) - len(rows)
    return cells.iloc[:kept] if rows.equals(cells.index[kept:]) else cells.drop(index=rows)


def _header(rows: pd.DataFrame) -> int:
    """The first row that spans the table. Titles and remarks above it are narrower."""
    filled = rows != ""
    counts = filled.sum(axis=1)
    is_in_use = filled.iloc[len(rows) // 2 :].mean() > 0.5  # The columns that most of the later rows fill.
    fills_half = (counts >= min(2, counts.max())) & (
        2 * filled.loc[:, is_in_use].sum(axis=1) >= is_in_use.sum()
    )
    # pandas and R leave the first column without a name.
    fills_all = fills_half & filled.loc[:, is_in_use & (is_in_use.index > 0)].all(axis=1)

    # The first full row is data, under a header with gaps, if it holds values or its cells come again.
    first_full = fills_all.idxmax()
    names = rows.loc[first_full]
    below = rows.loc[first_full + 1 :]
    other_rows = below[(below != names).any(axis=1)]
    recurs = ((other_rows == names) & (names != "")).any(axis=None)
    if fills_all.any() and not recurs and not any(map(VALUE.fullmatch, names)):
        return first_full
    return fills_half.idxmax()


def _is_units(row: pd.Series, below: pd.DataFrame) -> bool:
    """Whether a row gives units: it has words above measurements only, and a gap in a full column."""
    words = not any(cell[0].isdigit() or is_measure(cell) for cell in row if cell)
    under = [cell for cell in below.loc[:, row != ""].to_numpy().flat if cell]
    gap = ((below != "").mean() > 0.9)[row == ""].any()
    return words and gap and bool(under) and all(map(is_measure, under))


def _end(body: pd.DataFrame) -> int:
    """Where a last row of totals begins, or remarks of one cell that an empty row sets apart."""
    end = len(body)
    for i in range(len(body) - 1, max(len(body) - 10, 0), -1):
        first, *rest = filter(None, body.iloc[i])
        if not rest and (body.iloc[0] != "").sum() > 1:
            end = i if body.index[i] - body.index[i - 1] > 1 else end
        elif _TOTAL.fullmatch(first) and all(map(VALUE.fullmatch, rest)) and first not in body.values[:i]:
            end = i
        else:
            break
    return end
