"""The user's own column that says which rows were trained on."""

import re
from pathlib import Path

import pandas as pd

from wcst.errors import InputError

TRAIN, VALIDATION, TEST = "train", "validation", "test"

_WORDS = {
    **dict.fromkeys(("train", "training", "trainval"), TRAIN),
    **dict.fromkeys(("val", "valid", "validate", "validation", "dev", "eval"), VALIDATION),
    **dict.fromkeys(("test", "testing", "holdout", "heldout"), TEST),
}
_NUMBERS = {"0": TRAIN, "1": VALIDATION, "2": TEST}
_FLAGS = {"0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}


def read_split_column(column: pd.Series, path: Path | str) -> pd.Series:
    """TRAIN, VALIDATION or TEST for each row; an empty cell stays missing. `path` is only for messages."""
    keys = {
        cell: re.sub(r"\.0$|(?<=[a-z])[\s_-]", "", str(cell).strip().lower())
        for cell in column.dropna().unique()
    }
    if not keys:
        raise InputError(f"{path}: the split's column {column.name!r} is empty. Fill it in, or name another.")
    meanings = _meanings(str(column.name), set(keys.values()), path)
    for cell, key in keys.items():
        if key not in meanings:
            raise InputError(
                f"{path}, row {(column == cell).idxmax()}, column {column.name!r}: {str(cell)!r} is no part "
                "of a split. Write train, validation and test, or 0, 1 and 2 for them."
            )
    return column.astype(object).map({cell: meanings[key] for cell, key in keys.items()})


def held_out(parts: pd.Series) -> pd.Series:
    """Whether each row is one to score on: the test rows or, in a table without any, the validation rows."""
    return parts == (TEST if (parts == TEST).any() else VALIDATION)


def _meanings(name: str, keys: set[str], path: Path | str) -> dict[str, str]:
    """In a column such as `is_train`, 1 is a yes, and taking it for validation would swap the parts."""
    named = {_WORDS[word] for word in re.findall("|".join(sorted(_WORDS, reverse=True)), name.lower())}
    if not named or not keys <= _FLAGS.keys():
        return _WORDS | _NUMBERS
    if len(named) > 1:
        raise InputError(
            f"{path}: in column {name!r}, {max(keys)} could mark the training rows or the others. "
            "Write train and test instead."
        )
    yes = named.pop()
    return {key: yes if flag else TEST if yes == TRAIN else TRAIN for key, flag in _FLAGS.items()}
