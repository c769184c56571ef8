"""Lists whose columns are set apart by spaces, as CelebA's and CUB's are."""

import re
from pathlib import Path

import pandas as pd

from wcst.errors import InputError
from wcst.spreadsheet.grid import agreement, csv_grid, first_lines, row_widths
from wcst.spreadsheet.layout import PICTURE, VALUE
from wcst.spreadsheet.values import clean


def is_aligned(path: Path, text: str, rival: int) -> bool:
    """Whether spaces cut the rows far more evenly than the best separator, whose `agreement` is `rival`."""
    head = _head(text)
    # In a CSV file of one column, the name may have two words and the values any number.
    wide_enough = path.suffix.lower() not in (".csv", ".tsv") or row_widths(head.lstrip(), " ")[0] > 2
    return wide_enough and max(agreement(head, " "), agreement(_tabbed(head), "\t")) > 2 * rival


def aligned_table(path: Path, text: str, notes: list[str]) -> pd.DataFrame:
    # Where wider gaps give the more even rows, a single space belongs to a value.
    if agreement(_tabbed(_head(text)), "\t") > agreement(_head(text), " "):
        grid = csv_grid(path, _tabbed(_bare(text)), "\t")
    else:
        grid = csv_grid(path, _bare(text), " ")
    cells = clean(grid)
    widths = _widths(cells)
    width = int(widths[widths > 1].mode().max())
    start = (widths >= max(width - 1, 2)).idxmax()
    if (widths.loc[: start - 1] > 0).any():
        notes.append(f"The rows above row {start} were left out.")
    names = cells.loc[start].tolist()[: widths[start]]
    if any(VALUE.fullmatch(name) or PICTURE.fullmatch(name) for name in names):
        notes.append("The list has no header, so its columns are called 'column 1', 'column 2' and so on.")
        names, start = [], start - 1
    widths = widths.loc[start + 1 :]
    widths = widths[widths > 0]
    if widths.empty:
        raise InputError(
            f"{path} has no rows below its header in row {start}. Check that it was saved whole."
        )
    if len(names) > width or (widths != width).any():
        if len(names) > width:
            row, found = start, len(names)
        else:
            row, found = next(iter(widths[widths != width].items()))
        raise InputError(
            f"{path}, row {row} has {found} cells, and most rows have {width}. Between spaces no cell can be "
            "empty, and one that holds a space needs quotation marks. Or save the table as CSV."
        )
    # A header that is one name short has left out the first column, of files or row names.
    return cells.loc[widths.index].iloc[:, :width].set_axis([""] * (width - len(names)) + names, axis=1)


def _bare(text: str) -> str:
    """Without comment lines, and without spaces at the ends of a line."""
    return "\n".join(
        "" if line.startswith("#") else line.strip() for line in text.replace("\t", "  ").split("\n")
    )


def _head(text: str) -> str:
    return _bare("\n".join(first_lines(text)))


def _tabbed(text: str) -> str:
    return re.sub(" {2,}", "\t", text)


def _widths(cells: pd.DataFrame) -> pd.Series:
    """How many cells each row has, up to its last one that holds something."""
    return (cells != "").iloc[:, ::-1].cummax(axis=1).sum(axis=1)
