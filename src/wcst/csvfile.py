"""The CSV files that wcst writes. Text stays text, in a spreadsheet and when read back."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from wcst.files import atomic

# Text that a spreadsheet would run, or that a reader would take for a number or a truth value.
_NEEDS_APOSTROPHE = re.compile(
    r"['=+\-@\t\r]|\s*(true|false|nan|inf|infinity|(\d+\.?\d*|\.\d+)(e[+-]?\d+)?)\s*$", re.IGNORECASE
)


def _guard(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _NEEDS_APOSTROPHE.match(value) else value


def _unguard(value: Any) -> Any:
    return value[1:] if isinstance(value, str) and value.startswith("'") else value


def _map_text(table: pd.DataFrame, change: Any) -> pd.DataFrame:
    table = table.copy()
    for name in table.columns:
        if not pd.api.types.is_numeric_dtype(table[name]):
            table[name] = table[name].map(change)
    return table.rename(columns=change)


def write_csv(path: Path, table: pd.DataFrame) -> None:
    with atomic(path) as temporary:
        _map_text(table, _guard).to_csv(temporary, index=False, lineterminator="\n", encoding="utf-8")


def read_csv(path: Path) -> pd.DataFrame:
    table = pd.read_csv(
        path, keep_default_na=False, na_values=[""], float_precision="round_trip", low_memory=False
    )
    return _map_text(table, _unguard)
