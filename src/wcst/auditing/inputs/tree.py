"""What a tree of folders says of its pictures, as in train/cat/1.jpg or cat/1.jpg."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from wcst.auditing.predictions.coding import categories, few, places_among, spell
from wcst.auditing.predictions.labels import marks_for_no_label
from wcst.data.decode import has_picture_ending, picture_mode
from wcst.data.folders import files_under
from wcst.data.own import as_written
from wcst.data.split_column import TRAIN, part_named
from wcst.errors import InputError
from wcst.spreadsheet import Written

_SYSTEM_FILES = ("thumbs.db", "desktop.ini")


class NoPictures(InputError):
    def __init__(self, folder: Path, files: Sequence[str]) -> None:
        endings = Counter(Path(file).suffix.lower() for file in files)
        ending = max(endings, key=endings.__getitem__, default="")
        kind = "are DICOM files" if files and _is_dicom(folder / files[0]) else ending and f"end in {ending}"
        way = (
            f"They {kind}. Convert them to PNG, or register a Pillow plugin for them in the module of "
            "--model or --transform."
        )
        super().__init__(
            f"No file in {folder} is an image that Pillow reads. {way if kind else 'Check --images.'}"
        )


def _is_dicom(file: Path) -> bool:
    with suppress(OSError), file.open("rb") as content:
        return content.read(132).endswith(b"DICM")
    return False


def tree_files(images: Path) -> tuple[list[str], list[str]]:
    """The pictures, whatever their endings, and the other files."""
    pictures, others = list[str](), list[str]()
    for file in files_under(images):
        name = file.relative_to(images).as_posix()
        if "__MACOSX/" not in name and file.name.lower() not in _SYSTEM_FILES:
            is_picture = has_picture_ending(name) or picture_mode(file) is not None
            (pictures if is_picture else others).append(name)
    return pictures, others


def read_tree(
    rows: pd.DataFrame, labelled: bool, classes: Sequence[str] | None, notes: list[str]
) -> pd.DataFrame:
    """Add the `split` and, unless the rows are `labelled`, the `label`. A row that has neither gets none."""
    if labelled and "split" in rows:
        return rows
    first, second, third = _folders(rows["file"])
    parts, inside, below = None, first, second
    if _are_parts(first, second, rows, labelled):
        parts, inside, below = first, second, third
    elif second.notna().any() and all(map(part_named, second.dropna().unique())):
        parts, inside, below = second, first, third
    if not labelled:
        _check_no_classes_below(inside, below, classes)
    if parts is not None and "split" not in rows:
        rows = rows.assign(split=_split(parts, inside, labelled))
        notes.append(
            f"The split is that of the folders {few(sorted(parts[rows['split'].notna()].unique()))}."
        )
    if labelled:
        return rows
    labels = pd.Series(categories(inside).spelled(), rows.index, object)
    if parts is not None:
        labels = _as_in_training(labels, parts, classes, notes)
    notes.append("Each image's class is its folder's name.")
    return rows.assign(label=labels)


def _folders(files: pd.Series) -> list[pd.Series]:
    """The first three folders of each file, below any that only wrap the whole tree."""
    paths = [file.split("/")[:-1] if isinstance(file, str) else [] for file in files]
    while len(tops := {path[0] for path in paths if path}) == 1 and not part_named(tops.pop()):
        paths = [path[1:] for path in paths]
    return [
        pd.Series([path[depth] if len(path) > depth else None for path in paths], files.index, object)
        for depth in range(3)
    ]


def _are_parts(folders: pd.Series, inside: pd.Series, rows: pd.DataFrame, labelled: bool) -> bool:
    """Folders such as train and "test tube" may also hold classes, beside bus and car."""
    known = folders.isin([name for name in folders.dropna().unique() if part_named(name)])
    if not known.any() or known.equals(folders.notna()):
        return bool(known.any())
    if not labelled:
        return inside[known].nunique() > 1
    return "label" not in rows or rows["label"][known].groupby(folders).nunique().max() > 1


def _split(folders: pd.Series, inside: pd.Series, labelled: bool) -> pd.Series:
    meanings = {name: part_named(name) for name in folders.dropna().unique()}
    for name, part in meanings.items():
        # One without classes, such as seg_pred, holds pictures that no audit can use.
        if not part and (labelled or inside[folders == name].nunique() > 1):
            raise InputError(
                f"The folder {name!r} lies beside {few([known for known in meanings if meanings[known]])}, "
                "and is no part of a split. Rename it train, validation or test, move it out, or give a "
                "table with the split in a column."
            )
    return folders.map(meanings)


def _check_no_classes_below(folders: pd.Series, below: pd.Series, classes: Sequence[str] | None) -> None:
    """Folders that hold the same subfolders are likely parts or sites, with the classes inside."""
    met = pd.DataFrame({"top": folders, "inside": below}).dropna().drop_duplicates()
    shared = met[met["inside"].duplicated(keep=False)]
    if shared["inside"].nunique() < 2 or 2 * len(shared) <= len(met):
        return
    tops = sorted(shared["top"].unique())
    if not classes or -1 in places_among([spell(top) for top in tops], [spell(name) for name in classes]):
        raise InputError(
            f"The folders {few(tops)} hold the same subfolders ({few(sorted(shared['inside'].unique()))}), "
            "so those seem to be the classes. If the first are parts of a split, rename them train, "
            "validation and test. If they are the classes, list them with --classes. Else give a table "
            "with each image's label."
        )


def _as_in_training(
    labels: pd.Series, parts: pd.Series, classes: Sequence[str] | None, notes: list[str]
) -> pd.Series:
    """Without the folders of a part that are no classes, such as test/images."""
    meanings = parts.map({name: part_named(name) for name in parts.dropna().unique()})
    labels = labels.where(meanings.notna())
    inside = labels.groupby(parts).nunique()
    model_part = meanings == TRAIN if (meanings == TRAIN).any() else parts.isin(inside.index[inside > 1])
    known = sorted({*labels[model_part].dropna(), *map(spell, classes or ())})
    if not known:
        return labels
    names = labels.dropna().unique().tolist()
    places = dict(zip(names, places_among(names, known), strict=True))
    foreign = labels.notna() & (labels.map(places) == -1)
    for (part, name), _ in labels[foreign].groupby([parts, labels]):
        if inside[part] > 1 and not classes and not _is_unsorted(name):
            raise InputError(
                f"The folder {part}/{name} is named after no class of the training images ({few(known)}). "
                "Rename it or move it out, or list all the model's classes with --classes."
            )
        notes.append(f"The folder {part}/{name} is named after no class, so its images have no label.")
    return labels.map({name: known[place] for name, place in places.items() if place >= 0}).astype(object)


def _is_unsorted(name: str) -> bool:
    return name.lower() == "images" or name in marks_for_no_label([name, "a class", "another"])


def tree_table(images: Path) -> Written:
    """The table that a study would otherwise be given: each image's `file` and `class`, and any `split`."""
    pictures, others = tree_files(images)
    if not pictures:
        raise NoPictures(images, others)
    notes: list[str] = []
    rows = read_tree(pd.DataFrame({"file": pictures}, dtype=object), False, None, notes)
    labels = rows.pop("label")
    rows["class"] = labels.mask(labels.isin(marks_for_no_label(categories(labels).names, doubtful_too=False)))
    if rows["class"].nunique() < 2:
        raise InputError(
            f"{images} has no two folders of classes. Keep each class in one, or give a --table."
        )
    if "split" in rows:
        rows["split"] = rows["split"].where(rows["class"].notna())
    return as_written(rows, images, notes)
