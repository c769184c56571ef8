"""Numbers as they are typed: with a decimal point or comma, grouped thousands, a currency or a per cent."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

_GAPS = " '’"


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    # A leading zero or a very long run of digits marks a code, which stays text.
    whole = rf"(?:0|[1-9]\d{{0,17}}|[1-9]\d{{0,2}}(?:[{group}{_GAPS}]\d{{3}}){{1,5}})"
    digits = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[-+]?\d{{1,3}})?"
    return re.compile(
        rf"[-+−]?[$€£¥]? ?(?:{digits}|inf(?:inity)?) ?[$€£¥%]?",
        re.IGNORECASE | re.ASCII,
    )


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_PLAIN = {
    decimal: str.maketrans({decimal: ".", group: None, "−": "-"} | dict.fromkeys(_GAPS + "$€£¥%"))
    for decimal, group in (".,", ",.")
}


def _usual(cell: str) -> str:
    """Full-width digits as plain ones, and an accountant's (5) or 5- as -5."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell)
    if cell.endswith(")") and cell.startswith("("):
        return f"-{cell[1:-1]}"
    return f"-{cell[:-1]}" if cell.endswith("-") and not cell[:-1].isdigit() else cell  # 60- is an age group.


def is_number(cell: str) -> bool:
    return bool(decimal_marks([cell]))


def decimal_marks(cells: Sequence[str]) -> str:
    """The decimal marks, of "." and ",", under which every cell is a number."""
    return "".join(
        mark for mark, pattern in _PATTERNS.items() if all(map(pattern.fullmatch, map(_usual, cells)))
    )


def parse_numbers(cells: Sequence[str], mark: str) -> np.ndarray:
    """Integers where all cells are written as such, since floats would merge long ids."""
    plain, cells = _PLAIN[mark], [_usual(cell) for cell in cells]
    if all(cell.translate(plain).lstrip("+-").isdigit() and cell[-1] != "%" for cell in cells):
        return np.array([int(cell.translate(plain)) for cell in cells], dtype=np.int64)
    values = (float(cell.translate(plain)) / (100 if cell[-1] == "%" else 1) for cell in cells)
    return np.fromiter(values, dtype=float, count=len(cells))
