"""The pictures that a model is audited on: from a table, from a tree of class folders, or from both."""

import os
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from wcst.auditing.coding import categories
from wcst.auditing.cues import why_no_cue
from wcst.auditing.files import typed
from wcst.auditing.predictions import check_held_out, find_split, passed_over
from wcst.auditing.settings import Layout
from wcst.csvfile import read_csv, write_csv
from wcst.data.folders import files_under
from wcst.data.image_table import find_image_column, locate_images
from wcst.data.split_column import read_split_column
from wcst.errors import InputError
from wcst.files import check_format, read_json, write_json
from wcst.spreadsheet.table import read_written

FORMAT = 1
_OWN_COLUMNS = ("source", "file", "label", "split", "group", "prediction", "confidence", "label_probability")
_ENDINGS = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp")


@dataclass(frozen=True)
class Listing:
    """`rows` has `source` (as written), `file`, `label`, perhaps `split` and `group`, and the `cues`.

    `skipped` gives the `source` and `reason` of each row that cannot be used.
    """

    rows: pd.DataFrame
    cues: list[str]
    kinds: dict[str, str]
    skipped: pd.DataFrame
    notes: list[str]

    def write(self, pictures: Path, cues: Path, facts: Path) -> None:
        """The cues go apart, so that an edit to one does not run the model again."""
        write_csv(pictures, self.rows.drop(columns=self.cues))
        write_csv(cues, self.rows[["source", *self.cues]])
        dates = [name for name in self.cues if self.rows[name].dtype.kind == "M"]
        about = {"cues": self.cues, "kinds": self.kinds, "dates": dates, "notes": self.notes}
        write_json(facts, {"format": FORMAT, **about, "skipped": self.skipped.to_numpy().tolist()})

    @classmethod
    def read(cls, pictures: Path, cues: Path, facts: Path) -> "Listing":
        about, rows = read_json(facts), read_csv(pictures).join(read_csv(cues).drop(columns="source"))
        check_format(facts, about["format"], FORMAT)
        for name in about["dates"]:
            rows[name] = pd.to_datetime(rows[name], format="ISO8601")
        skipped = pd.DataFrame(about["skipped"], columns=["source", "reason"])
        return cls(rows, about["cues"], about["kinds"], skipped, about["notes"])


def list_pictures(path: Path | None, images: Path, layout: Layout) -> Listing:
    if not images.is_dir():
        raise InputError(f"--images {images} is no folder. Name the folder that holds the pictures.")
    if path is None:
        if layout != Layout():
            raise InputError(
                "--label, --cues, --split and their like name a table's columns. Give the table."
            )
        files = [file.relative_to(images).as_posix() for file in files_under(images)]
        files = [file for file in files if file.lower().endswith(_ENDINGS) and "__MACOSX/" not in file]
        rows, cues, notes = (
            pd.DataFrame({"source": files, "file": files}, dtype=object),
            dict[str, str](),
            list[str](),
        )
    else:
        rows, cues, notes, layout = _from_table(path, images, layout)
    if rows["file"].isna().all():
        raise InputError(f"{images} holds none of the pictures. Check --images and --image-column.")
    rows = _from_folders(rows, images, notes)

    reasons = pd.Series("", rows.index)
    reasons[rows["label"].isna()] = "no label"
    reasons[rows["file"].isna()] = "the image is missing, is outside the folder, or several have its name"
    skipped = pd.DataFrame({"source": rows["source"].fillna(""), "reason": reasons})[reasons != ""]
    rows = rows[reasons == ""].reset_index(drop=True)
    if rows["label"].nunique() < 2:
        raise InputError(
            f"The usable pictures of {path or images} are not of two classes or more. Name the table's "
            "column of classes with --label, or keep each class in a folder of its own."
        )
    if "split" in rows:
        check_held_out(rows["split"], f"{path}, column {layout.split!r}," if layout.split else str(images))
    kinds = {cues[name]: kind for name, kind in layout.kinds.items() if name in cues}
    return Listing(rows, list(cues.values()), kinds, skipped, notes)


def _from_table(
    path: Path, images: Path, layout: Layout
) -> tuple[pd.DataFrame, dict[str, str], list[str], Layout]:
    written = read_written(path, sheet=layout.sheet, encoding=layout.encoding)
    image = written.column(layout.image_column or find_image_column(written.text, images, path))
    table, layout = typed(written, layout, [], text=[image])
    notes, taken = written.notes, [image, layout.label, layout.split, layout.group]
    if {image, layout.label} & {*(layout.cues or ())}:
        raise InputError(
            f"{path}: the label and the pictures' names cannot be cues. Take them out of --cues."
        )
    if not (split := layout.split) and (split := find_split(table, [*taken, *(layout.cues or ())])):
        notes.append(f"Column {split!r} was taken as the split.")

    found = (file and os.path.relpath(file, images) for file in locate_images(table[image], images))
    # Only what is in the folder is hashed, so a picture elsewhere could change unnoticed.
    files = [Path(file).as_posix() if file and not file.startswith(f"..{os.sep}") else None for file in found]
    rows = pd.DataFrame({"source": table[image], "file": pd.Series(files, table.index, object)})
    if layout.label:
        rows["label"] = categories(table[layout.label]).spelled()
    if split:
        rows["split"] = read_split_column(table[split], path)
    if layout.group:
        rows["group"] = table[layout.group]
    if (names := layout.cues) is None:
        classes = rows["label"].nunique() if layout.label else 1
        reasons = {name: why_no_cue(table[name], classes) for name in table if name not in (*taken, split)}
        names = [name for name, reason in reasons.items() if not reason]
        notes += passed_over(reasons)
    cues = {name: f"{name} (column)" if name in _OWN_COLUMNS else name for name in names}
    return rows.join(table[list(cues)].rename(columns=cues)), cues, notes, layout


def _from_folders(rows: pd.DataFrame, images: Path, notes: list[str]) -> pd.DataFrame:
    """Fill in what the table lacks from a tree such as train/cat/1.jpg or cat/1.jpg."""
    folders = rows["file"].map(lambda file: file.split("/")[:-1] if isinstance(file, str) else [])
    top = folders.str[0].rename("folder")
    depth = 0
    # Folders called 0, 1 and 2 are classes.
    if top.notna().any() and not top.dropna().str.isdigit().any() and find_split({"split": top}, []):
        depth = 1
        if "split" not in rows:
            rows = rows.assign(split=read_split_column(top, images))
            notes.append("The split is that of the top folders.")
    if "label" not in rows:
        rows = rows.assign(label=categories(folders.str[depth]).spelled())
        notes.append("Each picture's class is its folder's name.")
    return rows
