"""The rows of a CSV or TSV file, whatever its encoding and separator."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from wcst.errors import InputError
from wcst.spreadsheet.encoding import find_encoding

Row = tuple[int, list[str]]  # Its number in the file, from 1, and its cells.

# The first wins a draw: commas turn up inside cells far more often than tabs or semicolons do.
_SEPARATORS = "\t;,|"


def delimited_rows(
    path: Path, content: bytes, encoding: str | None, notes: list[str]
) -> tuple[Iterator[Row], str]:
    """The rows, and the separator that was found."""
    encoding = encoding or find_encoding(content, path, notes)
    try:
        content.decode(encoding)
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}. Try utf-8, cp1252 or shift_jis.") from None
    except UnicodeError:
        raise InputError(f"{path} is not {encoding} text. Name its encoding with --encoding.") from None

    def lines() -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(content), encoding=encoding)

    sample = list(islice((line for line in lines() if line.strip()), 200))
    declared = re.fullmatch(r'"?sep=(.)"?\s*', sample[0], re.IGNORECASE) if sample else None
    separator = declared[1] if declared else max(_SEPARATORS, key=lambda each: _agreement(sample, each))
    if not declared and not _agreement(sample, separator):
        separator = ","
    rows = _rows(path, lines(), separator)
    return islice(rows, 1 if declared else 0, None), separator


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=strict)


def _agreement(sample: list[str], separator: str) -> int:
    """How many rows the separator cuts into the commonest number of cells, two or more."""
    widths: Counter[int] = Counter()
    try:
        for cells in _reader(sample, separator):
            widths[len(cells)] += 1
    except csv.Error:
        pass  # The rows before the fault still vote, and reading them all reports it.
    return max((times for width, times in widths.items() if width > 1), default=0)


def _rows(path: Path, lines: Iterator[str], separator: str) -> Iterator[Row]:
    taken: list[str] = []

    def recorded() -> Iterator[str]:
        for line in lines:
            # A NUL would end the text for pandas, and a fence comes along with a table pasted from Markdown.
            taken.append("\n" if line.startswith("```") else line.replace("\0", ""))
            yield taken[-1]
        taken.append("")  # So that a quote left open in the last line is checked too.

    number = 1
    try:
        for cells in _reader(recorded(), separator):
            if len(taken) > 1:  # A line break in a cell, or a stray quote that swallows rows.
                list(_reader(taken, separator, strict=True))
            yield number, cells
            number += len(taken)
            taken.clear()
    except csv.Error:
        raise InputError(
            f'{path}, row {number}: a quotation mark (") is not closed, or a cell is too long. '
            "Close or remove the mark."
        ) from None
