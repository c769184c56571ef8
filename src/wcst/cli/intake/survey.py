"""From the user's files to Balance's tables."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from wcst.balance import (
    balance,
    balance_classwise,
    balance_pairs,
    box_factors,
    image_factors,
    joint_predictors,
)
from wcst.balance.columns import with_measured
from wcst.data.decode import UnreadableImage, decode_image, file_factors
from wcst.data.image_table import find_image_column, locate_images
from wcst.data.split_column import TRAIN, read_split_column
from wcst.errors import InputError
from wcst.spreadsheet import Written, read_written
from wcst.spreadsheet.table import fold

IMAGE_SIZE = 64
MOST_CLASSES = 1_000
MOST_PAIRED = 100

Track = Callable[[range], Iterable[int]]


@dataclass(frozen=True)
class Survey:
    label: str
    split: str | None  # The column whose training rows were taken.
    classes: pd.Series  # Rows of each class, the largest first.
    factors: pd.DataFrame
    classwise: pd.DataFrame | None
    pairs: pd.DataFrame
    joint: pd.DataFrame
    unlabelled: list[int]
    without_image: dict[int, str]
    notes: list[str]


def survey(
    path: Path,
    label: str,
    *,
    discrete: Sequence[str] = (),
    continuous: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    split: str | None = None,
    images: Path | None = None,
    image_column: str | None = None,
    track: Track = iter,
) -> Survey:
    """Balance of a table, or of its training rows. `track` can show how far the images are measured."""
    written = read_written(path, sheet, encoding)
    label = written.column(label)
    split = written.column(split) if split else None
    files = [written.column(image_column or find_image_column(written.text, images, path))] if images else []
    table = written.parse(text=[*discrete, *files], categories=[label], measures=continuous)
    kinds = _kinds(written, table, label, discrete, continuous)
    if split:
        table = _training_rows(written, table, label, split)
        kinds.pop(split, None)
    unlabelled = table.index[table[label].isna()].tolist()
    if len(unlabelled) == len(table):
        raise InputError(f"{path}: no row has a label in column {label!r}. Fill it in, or name another.")
    table = table.drop(index=unlabelled) if unlabelled else table
    measured = box_factors(table)
    without_image: dict[int, str] = {}
    if images:
        pictures, without_image = _measure_images(written.text.loc[table.index, files[0]], images, track)
        table, measured = table.loc[pictures.index], pictures.join(measured)
    table, measured_kinds = with_measured(table, measured)
    kinds |= measured_kinds
    if table.shape[1] == 1:
        raise InputError(f"{path} has no column but {label!r}, so nothing to compare it with. Add some.")

    factors = balance(table, label, kinds=kinds)
    classes = table[label].value_counts()
    notes = [*written.notes, *_label_notes(label, classes), *spelling_notes(table)]
    classwise = balance_classwise(table, label, kinds=kinds) if len(classes) <= MOST_CLASSES else None
    paired = set(factors["factor"][:MOST_PAIRED])
    if len(factors) > MOST_PAIRED:
        notes.append(f"Only the {MOST_PAIRED} highest factors were paired.")
    chosen = table[[name for name in table if name in paired]]
    kinds = {
        name: kind for name, kind in zip(factors["factor"], factors["kind"], strict=True) if name in paired
    }
    pairs = balance_pairs(chosen, kinds=kinds)
    joint = joint_predictors(chosen, table[label], kinds=kinds)
    return Survey(label, split, classes, factors, classwise, pairs, joint, unlabelled, without_image, notes)


def _training_rows(written: Written, table: pd.DataFrame, label: str, split: str) -> pd.DataFrame:
    if split == label:
        raise InputError(f"{label!r} is both the label and the split. Name another column for one of them.")
    trained = read_split_column(written.text[split], written.path) == TRAIN
    if not trained.any():
        raise InputError(f"{written.path}: column {split!r} marks no row for training. Leave --split out.")
    return table[trained].drop(columns=split)


def _kinds(
    written: Written, table: pd.DataFrame, label: str, discrete: Sequence[str], continuous: Sequence[str]
) -> dict[str, str]:
    kinds = dict.fromkeys(map(written.column, discrete), "discrete")
    for name in map(written.column, continuous):
        if name in kinds or name == label:
            raise InputError(f"{name!r} is the label or under --discrete. Take it out of --continuous.")
        cells = table[name].dropna()
        if pd.api.types.is_string_dtype(cells):
            odd = cells[pd.to_numeric(cells.str.replace(",", "."), errors="coerce").isna()]
            if len(odd):
                raise InputError(
                    f"{written.path}, row {odd.index[0]}, column {name!r}: {odd.iloc[0]!r} is not a number. "
                    "Correct it, or take the column out of --continuous."
                )
        kinds[name] = "continuous"
    return kinds


def _measure_images(names: pd.Series, folder: Path, track: Track) -> tuple[pd.DataFrame, dict[int, str]]:
    """The factors of the rows whose image can be read, and what is wrong with each other row."""
    found = pd.Series(locate_images(names, folder), names.index, object)
    files = list(zip(names.index, names, found, strict=True))
    parts, faults = [], {}
    starts = range(0, len(files), 256)
    for start in track(starts):
        pictures = {}
        for row, name, file in files[start : start + starts.step]:
            if file is None:
                faults[row] = "no file name" if pd.isna(name) else f"{name}: no such file, or several"
                continue
            try:
                pictures[row] = decode_image(file.read_bytes(), IMAGE_SIZE)
            except (UnreadableImage, OSError) as error:
                faults[row] = f"{name}: {error}"
        if pictures:
            factors = image_factors(np.stack(list(pictures.values())))
            parts.append(factors.join(file_factors(found[list(pictures)])).set_axis(list(pictures)))
    if not parts:
        row, fault = next(iter(faults.items()))
        raise InputError(
            f"Column {names.name!r} names no readable image in {folder} (row {row}, {fault}). "
            "Check --images and --image-column."
        )
    return pd.concat(parts), faults


def _label_notes(label: str, classes: pd.Series) -> list[str]:
    notes = []
    if len(classes) == 1:
        notes.append(f"{label!r} has one class only, so nothing can tell about it.")
    elif len(classes) > classes.sum() / 2:
        notes.append(f"Most values of {label!r} occur once, and each counts as a class. Group them first.")
    if len(classes) > MOST_CLASSES:
        notes.append(f"With over {MOST_CLASSES:,} classes, they were not scored one by one.")
    for marker in sorted(map(str, classes.index)):
        if marker.lower() in ("na", "n/a", "nan", "null", "?", "-"):
            notes.append(f"{marker!r} counts as a class. Empty those cells if it means no label.")
    return notes


def spelling_notes(table: pd.DataFrame) -> list[str]:
    """Values that may be one, typed in two ways. Only the user can merge them."""
    notes = []
    for name, column in table.select_dtypes(["object", "string"]).items():
        first: dict[str, str] = {}
        for value in column.dropna().unique()[:MOST_CLASSES]:
            plain_spelling = fold(value).removesuffix(".0").rstrip(".")
            other = first.setdefault(plain_spelling, value)
            if other != value:
                notes.append(f"In column {name!r}, {other!r} and {value!r} count as two values.")
                break
    return notes
