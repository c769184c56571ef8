"""The pictures that a model is audited on: from a table, from a tree of class folders, or from both."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from wcst.auditing.inputs import depth
from wcst.auditing.inputs.tree import NoPictures, read_tree, tree_files
from wcst.auditing.predictions import labels as labelling
from wcst.auditing.predictions.coding import Coded, are_numbers, categories
from wcst.auditing.predictions.columns import find_group, group_note, passed_over, why_no_cue
from wcst.auditing.predictions.files import in_file, typed, written_labels
from wcst.auditing.predictions.held_out import VALIDATION_INSTEAD, check_held_out, check_test_labels
from wcst.auditing.settings import Layout
from wcst.data.image_table import find_image_column, locate_images
from wcst.data.split_column import TEST, TRAIN, find_split, read_split_column
from wcst.errors import InputError
from wcst.spreadsheet.table import read_written

FINDING, BY_VALUE = "(finding) ", "(by value)"
_OWN_COLUMNS = ("source", "file", "label", "split", "group", "finding")
_OWN_COLUMNS_OF_ANSWERS = ("prediction", "confidence", "label_probability")
_ABSOLUTE = re.compile(r"^(?:[/\\~]|\w+:).*[/\\]")


@dataclass(frozen=True)
class Listing:
    """`rows` has `source` (as written), `file`, perhaps `split` and `group`, and the `cues`.

    It has a `label` unless there are several findings. Each column of yes and no is there under FINDING and
    its name, and BY_VALUE is there if the classes are numbers from a table.
    `skipped` gives the `source` and `reason` of each row that cannot be used.
    """

    rows: pd.DataFrame
    cues: list[str]
    kinds: Mapping[str, str]
    skipped: pd.DataFrame
    notes: list[str]
    cues_are_named: bool = True
    """If not, some may yet turn out to be the model's own outputs."""
    span: tuple[float, float] | None = None
    """Black and white, where files of more than 8 bits have a range of their own."""
    outputs: Sequence[str] = ()
    """The names of the model's outputs, where it has none of its own."""
    training_has_cues: bool = True


def findings_of(rows: pd.DataFrame) -> list[str]:
    return [name.removeprefix(FINDING) for name in rows if name.startswith(FINDING)]


def task_of(rows: pd.DataFrame) -> dict[str, Any]:
    """What a listing's rows ask of a model, as `obtain` takes it."""
    labels = categories(rows["label"]).names if "label" in rows else []
    return {"labels": labels, "findings": findings_of(rows), "by_value": BY_VALUE in rows}


def list_pictures(
    path: Path | None,
    images: Path,
    layout: Layout,
    classes: Sequence[str] | None = None,
    transforms: bool = False,
) -> Listing:
    """`classes` are the model's, if the user listed them. `transforms` is whether there is a transform."""
    if not images.is_dir():
        raise InputError(f"--images {images} is no folder. Name the folder that holds the images.")
    listing = _from_tree(images, layout) if path is None else _from_table(path, images, layout, classes)
    rows, notes = listing.rows, listing.notes
    if rows["file"].isna().all():
        raise InputError(f"{images} holds none of the images. Check --images and --image-column.")
    rows = read_tree(rows, bool(layout.label), classes, notes)
    if "label" in rows:
        rows = _without_marks(
            rows, classes, f"column {layout.label!r}" if layout.label else "the folders", notes
        )

    reasons = pd.Series("", rows.index)
    labels = ["label"] if "label" in rows else [FINDING + name for name in findings_of(rows)]
    reasons[rows[labels].isna().all(axis=1)] = "no label"
    reasons[rows["file"].isna()] = "the image is missing, is outside the folder, or several have its name"
    skipped = pd.DataFrame({"source": rows["source"].fillna(""), "reason": reasons})[reasons != ""]
    unlabelled_test = "split" in rows and set(reasons[rows["split"] == TEST]) == {"no label"}
    rows = rows[reasons == ""].reset_index(drop=True)
    if rows[labels].nunique().min() < 2:
        raise InputError(
            f"The usable images of {path or images} are not of two classes or more. Name the table's "
            "column of classes with --label, or keep each class in a folder of its own."
        )
    if "split" in rows:
        _check_split(rows, f"{path or images}", unlabelled_test, bool(layout.label and not classes), notes)
    if layout.label and "label" in rows and are_numbers(rows["label"].unique()):
        rows[BY_VALUE] = True
    if span := depth.own_range(rows["file"].tolist(), images):
        if not transforms:
            raise depth.ask_for_transform(images, *span)
        notes.append(
            "The images of more than 8 bits have a range of their own, and reach the transform unscaled."
        )
    skipped = pd.concat([listing.skipped, skipped], ignore_index=True)
    return replace(listing, rows=rows, skipped=skipped, span=span)


def _check_split(
    rows: pd.DataFrame, where: str, unlabelled_test: bool, doubt_labels: bool, notes: list[str]
) -> None:
    if unlabelled_test:
        where += ", where the test images have no label,"
        notes.append(VALIDATION_INSTEAD.format("label"))
    try:
        check_held_out(rows["split"], where)
    except InputError as error:
        raise InputError(
            " ".join([str(error), *(note for note in notes if "no label" in note)][:2])
        ) from None
    if doubt_labels and "label" in rows:
        check_test_labels(rows["split"], categories(rows["label"]))


def _without_marks(
    rows: pd.DataFrame, classes: Sequence[str] | None, where: str, notes: list[str]
) -> pd.DataFrame:
    """Empty the labels that stand for none. If one was a class after all, the model's width will show it."""
    names = categories(rows["label"]).names
    marks = labelling.marks_for_no_label(names)
    if classes:
        marks = labelling.not_among(marks, classes)
    else:
        # Such as none or unknown, which a model may well have been trained to say.
        sure = labelling.marks_for_no_label(names, doubtful_too=False)
        trained = rows.loc[rows["split"] == TRAIN, "label"] if "split" in rows else rows["label"]
        marks = [mark for mark in marks if mark in sure or (len(trained) and mark not in set(trained))]
    if marks:
        notes.append(labelling.marks_note(marks, where, bool(classes)))
    return rows.assign(label=rows["label"].mask(rows["label"].isin(marks)))


def _from_tree(images: Path, layout: Layout) -> Listing:
    if layout != Layout():
        raise InputError("--label, --cues, --split and their like name a table's columns. Give the table.")
    pictures, others = tree_files(images)
    if not pictures:
        raise NoPictures(images, others)
    skipped = pd.DataFrame({"source": others, "reason": "not a picture that Pillow reads"})
    return Listing(pd.DataFrame({"source": pictures, "file": pictures}, dtype=object), [], {}, skipped, [])


def _from_table(path: Path, images: Path, layout: Layout, classes: Sequence[str] | None) -> Listing:
    written = read_written(path, sheet=layout.sheet, encoding=layout.encoding)
    image = written.column(layout.image_column or find_image_column(written.text, images, path))
    table, layout = typed(written, layout, [], text=[image])
    labels = {name: categories(table[name]) for name in written_labels(written, layout)}
    if {image, *labels} & {*(layout.cues or ())}:
        raise InputError(f"{path}: the label and the images' names cannot be cues. Take them out of --cues.")
    taken = (image, *labels, layout.split, layout.group, *(layout.cues or ()))
    free, notes = {name: table[name] for name in table if name not in taken}, written.notes
    rows = _files(table[image], images)
    try:
        rows = rows.assign(**_label_columns(labels, classes, notes))
        if split := layout.split or find_split(free, notes):
            rows["split"] = read_split_column(table[split], "the table")
    except InputError as error:
        raise in_file(path, error) from None
    if group := layout.group or find_group(free, list(labels.values())):
        rows["group"] = table[group]
        if not layout.group:
            notes.append(group_note(group))
    if (names := layout.cues) is None:
        reasons = {name: why_no_cue(free[name], labels) for name in free if name not in (split, group)}
        names = [name for name, reason in reasons.items() if not reason]
        notes += passed_over(reasons)
    cues = {name: cue_name(name) for name in names}
    kinds = {cues[name]: kind for name, kind in layout.kinds.items() if name in cues}
    rows = rows.join(table[list(cues)].rename(columns=cues))
    skipped = pd.DataFrame(columns=["source", "reason"])
    return Listing(rows, list(cues.values()), kinds, skipped, notes, layout.cues is not None)


def cue_name(column: str) -> str:
    """A user's column keeps its name, unless a listing has one of its own that is called so."""
    reserved = (*_OWN_COLUMNS, *_OWN_COLUMNS_OF_ANSWERS, BY_VALUE)
    return f"{column} (column)" if column in reserved else column


def _files(names: pd.Series, images: Path) -> pd.DataFrame:
    found = (file and os.path.relpath(file, images) for file in locate_images(names, images))
    # Only what is in the folder is hashed, so a picture elsewhere could change unnoticed.
    inside = [
        Path(file).as_posix() if file and not file.startswith(f"..{os.sep}") else None for file in found
    ]
    files = pd.Series(inside, names.index, object)
    # A full path may hold a user's name, and the tables are exported.
    shortened = names.str.replace(_ABSOLUTE, "", regex=True)
    return pd.DataFrame({"source": names.where(shortened == names, files.fillna(shortened)), "file": files})


def _label_columns(
    labels: dict[str, Coded], classes: Sequence[str] | None, notes: list[str]
) -> dict[str, Any]:
    columns = {}
    for name, label in labels.items():
        if not classes and labelling.is_quantity(label):
            raise labelling.refuse_regression(name)
        marks = labelling.marks_for_no_label(label.names)
        if len(labels) == 1:
            columns["label"] = label.spelled()
        else:
            labelling.finding_classes(label, name)
            notes += [labelling.marks_note(marks, f"column {name!r}", classes_known=True)] if marks else []
        if labelling.no_and_yes((known := labelling.without(label, marks)).names):
            columns[FINDING + name] = known.spelled()
    return columns
