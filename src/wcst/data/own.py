"""The user's own data: a table of attributes, and a folder of the images that it names."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from wcst.data.columns import RESERVED
from wcst.data.image_table import find_image_column, locate_images
from wcst.data.photos import Photo, Skipped, prepare_photos
from wcst.errors import InputError
from wcst.spreadsheet import find_column, read_table

_MOST_BYTES = 1 << 30


@dataclass(frozen=True)
class TableLayout:
    cues: dict[str, str]
    """The column of each cue."""
    image_column: str | None = None
    group: str | None = None
    sheet: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class Listed:
    """The rows that can be used, with `source`, perhaps `group`, and the factors; and the rest."""

    rows: pd.DataFrame
    files: dict[str, Path]
    """The file of each `source`."""
    skipped: list[Skipped]
    image_column: str
    notes: list[str]


def list_images(path: Path, folder: Path, layout: TableLayout) -> Listed:
    written = read_table(path, sheet=layout.sheet, encoding=layout.encoding, text=True)
    image = (
        find_column(written, layout.image_column, path)
        if layout.image_column
        else find_image_column(written, folder, path)
    )
    group = [find_column(written, layout.group, path)] if layout.group else []
    cues = {cue: find_column(written, column, path) for cue, column in layout.cues.items()}
    if image in cues.values():
        raise InputError(f"{path}: the column {image!r} names the images, so it cannot be a cue.")
    table = read_table(
        path, sheet=layout.sheet, encoding=layout.encoding, text=[image, *(set(group) - set(cues.values()))]
    )

    others = [name for name in table if name not in (image, *group, *cues.values())]
    factors = cues | {
        f"{name} (column)" if name in RESERVED or name in cues else name: name for name in others
    }
    rows = pd.DataFrame({name: _plain(table[column]) for name, column in factors.items()})
    if group:
        rows["group"] = written[group[0]].str.casefold()
    files = pd.Series(locate_images(written[image], folder), index=table.index, dtype=object)
    within = files.map(lambda file: file and _within(file, folder))
    # A full path may hold a user's name, and the list of skipped rows is exported.
    names = written[image].fillna("").str.replace(r"^(?:[/\\~]|\w+:).*[/\\]", "", regex=True)

    reasons = pd.Series("", index=table.index)
    for cue in sorted(cues, reverse=True):
        reasons[rows[cue].isna()] = f"no value for {cue}"
    reasons[within.isna()] = "the image is outside the folder of images"
    reasons[files.isna()] = "the image is missing, or several have its name"
    bad = reasons != ""
    skipped = [Skipped(f"{names[row]} (row {row})".lstrip(), reasons[row]) for row in table.index[bad]]
    usable = rows.assign(source=within)[~bad]
    return Listed(
        usable, {source: folder / source for source in usable["source"]}, skipped, image, table.attrs["notes"]
    )


def _within(file: Path, folder: Path) -> str | None:
    """Only the folder's contents are hashed, so an image elsewhere could change unnoticed."""
    if not (relative := os.path.relpath(file, folder)).startswith(".." + os.sep):
        return Path(relative).as_posix()
    real, home = file.resolve(), folder.resolve()
    return real.relative_to(home).as_posix() if real.is_relative_to(home) else None


def _plain(column: pd.Series) -> pd.Series:
    """Dates become years with a fraction, and truth values text."""
    if pd.api.types.is_datetime64_any_dtype(column):
        days = column.dt.dayofyear - 1 + (column - column.dt.normalize()) / pd.Timedelta(days=1)
        return column.dt.year + days / (365 + column.dt.is_leap_year)
    if pd.api.types.is_bool_dtype(column):
        return column.map({True: "true", False: "false"})
    return column


def pictures_read(table_path: Path, images_folder: Path, layout: TableLayout) -> dict[str, Path]:
    """Every file that `prepare_table` opens, under its name in the data set's `source` column."""
    return list_images(table_path, images_folder, layout).files


def read_photos(listed: Listed) -> Iterator[Photo | Skipped]:
    yield from listed.skipped
    for values in listed.rows.itertuples(index=False, name=None):
        cues = dict(zip(listed.rows.columns, values, strict=True))
        source = cues.pop("source")
        try:
            with listed.files[source].open("rb") as file:
                yield Photo(source, file.read(min(os.fstat(file.fileno()).st_size, _MOST_BYTES)), cues)
        except OSError:
            yield Skipped(source, "the image cannot be opened")


def prepare_table(path: Path, images: Path, layout: TableLayout, folder: Path, size: int) -> None:
    prepare_photos(read_photos(list_images(path, images, layout)), path, folder, size)
