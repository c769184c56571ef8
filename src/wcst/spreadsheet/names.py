"""Matching what the user typed to a column's name."""

import unicodedata
from pathlib import Path

import pandas as pd

from wcst.errors import InputError, suggestion


def fold(name: str) -> str:
    """A name without its letter case, stray spaces or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def find_column(table: pd.DataFrame, name: str, path: Path | str) -> str:
    """The column that `name` means, as the table spells it. `path` is only for the message."""
    if name in table.columns:
        return name
    matches = [column for column in table.columns if fold(str(column)) == fold(name)]
    if len(matches) > 1:
        raise InputError(f"{path}: {name!r} could be {matches[0]!r} or {matches[1]!r}. Spell it exactly.")
    if not matches:
        known = [str(column) for column in table.columns]
        cased = (case(name.strip()) for case in (str.lower, str.title, str.upper))
        hints = [suggestion(word, known) for word in (name, *cased)]
        hint = next((hint for hint in hints if hint.endswith("?")), hints[0])
        raise InputError(f"{path} has no column {name!r}. {hint}")
    return str(matches[0])
