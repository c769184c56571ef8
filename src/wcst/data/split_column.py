"""The user's own column that says which rows were trained on."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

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
_SURE_NAMES, _LIKELY_NAMES = ("split", "partition"), ("subset", "set")
_MOST_PARTS = 50


def read_split_column(column: pd.Series, path: Path | str) -> pd.Series:
    """TRAIN, VALIDATION or TEST for each row; an empty cell stays missing. `path` is only for messages."""
    keys = {cell: _key(cell) for cell in column.dropna().unique()}
    if not keys:
        raise InputError(f"{path}: the split's column {column.name!r} is empty. Fill it in, or name another.")
    meanings = _meanings(str(column.name), set(keys.values()), path)
    for cell, key in keys.items():
        if key not in meanings:
            raise InputError(
                f"{path}, row {(column == cell).idxmax()}, column {column.name!r}: {str(cell)!r} is no part "
                "of a split. Write train, validation and test, or 0, 1 and 2 for them, or empty the cell."
            )
    return column.astype(object).map({cell: meanings[key] for cell, key in keys.items()})


def _key(cell: Any) -> str:
    return re.sub(r"\.0$|(?<=[a-z])[\s_-]", "", str(cell).strip().lower())


def part_named(name: str) -> str | None:
    """The part that a name such as Training, seg_test or val2017 speaks of, if it is just one."""
    if part := _WORDS.get(_key(name)):
        return part
    words = [word.removesuffix("set") for word in _words(name)]
    parts = {_WORDS[word] for word in words if word in _WORDS}
    return parts.pop() if len(parts) == 1 and not {"no", "not", "non"} & {*words} else None


def _words(name: Any) -> list[str]:
    return re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", str(name)).lower())


def find_split(columns: Mapping[Any, pd.Series], notes: list[str]) -> Any:
    """The column that is the split by its name or by its cells, or None.

    Passing over one that cannot be read would score the model on its training rows, so that is an error.
    """
    found = [name for name, column in columns.items() if _is_split(column, notes)]
    found = [name for name in found if str(name).lower() in (*_SURE_NAMES, *_LIKELY_NAMES)] or found
    parts = []
    for name in found:
        try:
            parts.append(read_split_column(columns[name], "the table"))
        except InputError as error:
            raise InputError(
                f"{error} If that column is no split, name it in --cues, or rename it."
            ) from None
        if not parts[-1].equals(parts[0]):
            raise InputError(f"Both {found[0]!r} and {name!r} could be the split. Choose one with --split.")
    if not found:
        return None
    notes.append(f"Column {found[0]!r} was taken as the split.")
    return found[0]


def _is_split(column: pd.Series, notes: list[str]) -> bool:
    name = _words(column.name)
    called_so = "".join(name) in (*_SURE_NAMES, *_LIKELY_NAMES)
    is_flag = part_named(str(column.name)) is not None and len(name) <= 3
    has_word = bool({*name} & {*_SURE_NAMES})
    if column.dtype.kind in "iufbMm" and not (called_so or is_flag or has_word):
        return False
    try:
        if not called_so and column.iloc[:1000].nunique() > _MOST_PARTS:
            return False
        cells = column.dropna().unique()[: 10 * _MOST_PARTS]
    except TypeError:
        return False
    parts = {part_named(str(cell)) for cell in cells} - {None}
    keys = {_key(cell) for cell in cells}
    if not keys:
        return False
    if "".join(name) in _SURE_NAMES or ((called_so or has_word) and (parts or keys <= _NUMBERS.keys())):
        return True
    if called_so:
        notes.append(f"Column {column.name!r} names no part of a split, so it was not taken as one.")
    if is_flag and len(keys) == 2 and keys <= _FLAGS.keys():
        if _key(column.name) in _WORDS:  # A column called test or train may also be a result or a vehicle.
            raise InputError(
                f"Column {column.name!r} could mark a part of the split. Name it with --split if it does, "
                "and else in --cues."
            )
        return name[0] in ("is", "in", "for", "used")
    return TRAIN in parts and len(parts) > 1


def held_out(parts: pd.Series) -> pd.Series:
    """Whether each row is one to score on: the test rows or, in a table without any, the validation rows."""
    return parts == (TEST if (parts == TEST).any() else VALIDATION)


def _meanings(name: str, keys: set[str], path: Path | str) -> dict[str, str]:
    """The part that each cell stands for. In a column such as `is_train`, 1 is a yes, and not validation."""
    named = {_WORDS[word] for word in re.findall("|".join(sorted(_WORDS, reverse=True)), name.lower())}
    if not named or not keys <= _FLAGS.keys():
        return _WORDS | _NUMBERS
    if len(named) > 1:
        raise InputError(
            f"{path}: in column {name!r}, {max(keys)} could mark the training rows or the others. "
            "Write train and test instead."
        )
    yes = named.pop()
    no = TEST if yes == TRAIN else TRAIN
    return {key: yes if flag else no for key, flag in _FLAGS.items()}
