"""`wcst balance`: from the user's files to Balance's tables."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from rich.console import Console
from rich.progress import track

from wcst.balance import (
    balance,
    balance_classwise,
    balance_pairs,
    box_factors,
    image_factors,
    joint_predictors,
)
from wcst.data.decode import UnreadableImage, decode_image
from wcst.data.image_table import find_image_column, locate_images
from wcst.errors import InputError
from wcst.spreadsheet import find_column, read_table

IMAGE_SIZE = 64
MOST_CLASSES = 1_000
MOST_PAIRED = 100


@dataclass(frozen=True)
class Audit:
    label: str
    classes: pd.Series  # Rows of each class, the largest first.
    factors: pd.DataFrame
    classwise: pd.DataFrame | None
    pairs: pd.DataFrame
    joint: pd.DataFrame
    unlabelled: list[int]
    without_image: dict[int, str]
    notes: list[str]


def audit(
    path: Path,
    label: str,
    discrete: list[str],
    continuous: list[str],
    sheet: str | None,
    images: Path | None,
    image_column: str | None,
    encoding: str | None = None,
) -> Audit:
    table = read_table(
        path, sheet=sheet, encoding=encoding, text=[*discrete, *([image_column] if image_column else [])]
    )
    notes = table.attrs.pop("notes")
    label = find_column(table, label, path)
    kinds = _kinds(table, path, label, discrete, continuous)
    unlabelled = table.index[table[label].isna()].tolist()
    if len(unlabelled) == len(table):
        raise InputError(f"{path}: no row has a label in column {label!r}. Fill it in, or name another.")
    table = table.drop(index=unlabelled) if unlabelled else table
    measured, without_image = box_factors(table), dict[int, str]()
    if images is not None:
        column = find_column(table, image_column or find_image_column(table, images, path), path)
        pictures, without_image = _measure_images(table[column], images)
        table, measured = table.loc[pictures.index], pictures.join(measured)
    for name, values in measured.items():
        name = f"{name} (measured)" if name in table else name
        table, kinds[name] = table.assign(**{name: values}), "continuous"
    if table.shape[1] == 1:
        raise InputError(f"{path} has no column but {label!r}, so nothing to compare it with. Add some.")

    factors, classes = balance(table, label, kinds=kinds), table[label].value_counts()
    notes += _label_notes(label, classes)
    classwise = balance_classwise(table, label, kinds=kinds) if len(classes) <= MOST_CLASSES else None
    paired = set(factors["factor"][:MOST_PAIRED])
    if len(factors) > MOST_PAIRED:
        notes.append(f"Only the {MOST_PAIRED} highest factors were paired.")
    chosen = table[[name for name in table if name in paired]]
    kinds = {
        name: kind for name, kind in zip(factors["factor"], factors["kind"], strict=True) if name in paired
    }
    pairs, joint = balance_pairs(chosen, kinds=kinds), joint_predictors(chosen, table[label], kinds=kinds)
    return Audit(label, classes, factors, classwise, pairs, joint, unlabelled, without_image, notes)


def _kinds(
    table: pd.DataFrame, path: Path, label: str, discrete: list[str], continuous: list[str]
) -> dict[str, str]:
    kinds = {find_column(table, name, path): "discrete" for name in discrete}
    for name in (find_column(table, name, path) for name in continuous):
        if name in kinds or name == label:
            raise InputError(f"{name!r} is the label or under --discrete. Take it out of --continuous.")
        cells = table[name].dropna()
        if pd.api.types.is_string_dtype(cells):
            odd = cells[pd.to_numeric(cells.str.replace(",", "."), errors="coerce").isna()]
            if len(odd):
                raise InputError(
                    f"{path}, row {odd.index[0]}, column {name!r}: {odd.iloc[0]!r} is not a number. "
                    "Correct it, or take the column out of --continuous."
                )
        kinds[name] = "continuous"
    return kinds


def _measure_images(names: pd.Series, folder: Path) -> tuple[pd.DataFrame, dict[int, str]]:
    """The factors of the rows whose picture can be read, and what is wrong with each other row."""
    files = list(zip(names.index, names, locate_images(names, folder), strict=True))
    parts, faults, console = [], {}, Console(stderr=True)
    starts = range(0, len(files), 256)
    for start in track(starts, "Measuring", console=console, transient=True, disable=not console.is_terminal):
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
            parts.append(image_factors(np.stack(list(pictures.values()))).set_axis(list(pictures)))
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
    spellings = defaultdict(list)
    for name in map(str, classes.index):
        spellings[name.casefold()].append(name)
    if alike := next((names for names in spellings.values() if len(names) > 1), None):
        notes.append(f"{alike[0]!r} and {alike[1]!r} differ only in letter case, and count as two classes.")
    for marker in sorted(spellings.keys() & {"na", "n/a", "nan", "null", "?", "-"}):
        notes.append(f"{spellings[marker][0]!r} counts as a class. Empty those cells if it means no label.")
    return notes
