"""The user's own data: a table of attributes, and a folder of the images that it names."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from wcst.data.columns import POOL, RESERVED
from wcst.data.image_table import find_image_column, locate_images
from wcst.data.photos import Photo, Skipped, prepare_photos
from wcst.data.split_column import TRAIN, held_out, read_split_column
from wcst.errors import InputError
from wcst.spreadsheet import Written, read_written
from wcst.spreadsheet.values import FEW_VALUES, Column

_MOST_BYTES = 1 << 30


@dataclass(frozen=True)
class TableLayout:
    cues: dict[str, str]
    """The column of each cue."""
    image_column: str | None = None
    group: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    split: str | None = None
    ordered: dict[str, bool] = field(default_factory=dict)
    """The cues that are known to be cut into intervals, or known not to be."""


@dataclass(frozen=True)
class Listed:
    """The usable rows, with `source`, perhaps `group` and `(pool)`, and the factors; and the rest."""

    rows: pd.DataFrame
    files: dict[str, Path]
    """The file of each `source`."""
    skipped: list[Skipped]
    image_column: str
    scales: pd.DataFrame
    """The cues that could be cut into intervals, as numbers."""


def list_images(written: Written, folder: Path, layout: TableLayout) -> Listed:
    image = written.column(layout.image_column or find_image_column(written.text, folder, written.path))
    rows, scales, reasons = described_rows(written, layout, image)
    files = pd.Series(locate_images(written.text[image], folder), index=rows.index, dtype=object)
    within = files.map(lambda file: file and _within(file, folder))
    # A full path may hold a user's name, and the list of skipped rows is exported.
    names = written.text[image].fillna("").str.replace(r"^(?:[/\\~]|\w+:).*[/\\]", "", regex=True)

    reasons[within.isna()] = "the image is outside the folder of images"
    reasons[files.isna()] = "the image is missing, or several have its name"
    bad = reasons != ""
    skipped = [Skipped(f"{names[row]} (row {row})".lstrip(), reasons[row]) for row in rows.index[bad]]
    usable = rows.assign(source=within)[~bad]
    return Listed(usable, {source: folder / source for source in usable["source"]}, skipped, image, scales)


def described_rows(
    written: Written, layout: TableLayout, image: str
) -> tuple[pd.DataFrame, pd.DataFrame, pd.Series]:
    """The rows and the `scales` of `Listed`, and for each row any reason why it cannot be used."""
    rows, scales = _factors(written, layout, image)
    if layout.group:
        rows["group"] = written.text[written.column(layout.group)].str.casefold()
    reasons = pd.Series("", index=rows.index)
    if layout.split:
        rows[POOL] = _pools(written, layout.split)
        reasons[rows[POOL].isna()] = "no part of the split"
    for cue in sorted(layout.cues, reverse=True):
        reasons[rows[cue].isna()] = f"no value for {cue}"
    return rows, scales, reasons


def as_written(table: pd.DataFrame, origin: Path, notes: list[str]) -> Written:
    """A table that wcst has made of folders or arrays. A `split` stays only if it has both kinds of row."""
    if "split" in table and not ((table["split"] == TRAIN).any() and held_out(table["split"]).any()):
        table = table.drop(columns="split")
    text = table.astype("str").where(table.notna()).set_axis(range(1, len(table) + 1))
    return Written(origin, text, ",", notes)


def _factors(written: Written, layout: TableLayout, image: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The cues and the other columns; and those cues that are numbers or dates, as numbers."""
    cues = {cue: written.column(column) for cue, column in layout.cues.items()}
    if image in cues.values():
        raise InputError(f"{written.path}: the column {image!r} names the images, so it cannot be a cue.")
    apart = {image, *map(written.column, filter(None, (layout.group, layout.split)))}
    measures = [column for cue, column in cues.items() if layout.ordered.get(cue)]
    table = written.parse(text=apart - {*cues.values()}, measures=measures)
    others = [name for name in table if name not in (*apart, *cues.values())]
    columns = cues | {
        f"{name} (column)" if name in RESERVED or name in cues else name: name for name in others
    }
    rows = pd.DataFrame({name: _in_years(table[column]) for name, column in columns.items()})
    scales = rows[list(cues)].select_dtypes("number")
    for cue in scales:
        if not layout.ordered.get(cue, scales[cue].nunique() > FEW_VALUES):
            rows[cue] = Column(written.text[cues[cue]]).as_written(table[cues[cue]])
    return rows, scales


def _pools(written: Written, name: str) -> pd.Series:
    parts = read_split_column(written.text[written.column(name)], written.path)
    if not ((parts == TRAIN).any() and held_out(parts).any()):
        raise InputError(
            f"{written.path}: column {name!r} must mark both rows to train on and rows to test on. "
            "Mark some, or leave the split to wcst."
        )
    return parts


def _within(file: Path, folder: Path) -> str | None:
    """The file's path from the folder, or None if it is outside, where it could change unnoticed."""
    if not (relative := os.path.relpath(file, folder)).startswith(".." + os.sep):
        return Path(relative).as_posix()
    real, home = file.resolve(), folder.resolve()
    return real.relative_to(home).as_posix() if real.is_relative_to(home) else None


def _in_years(column: pd.Series) -> pd.Series:
    """Dates become years with a fraction."""
    if pd.api.types.is_datetime64_any_dtype(column):
        days = column.dt.day_of_year - 1 + (column - column.dt.normalize()) / pd.Timedelta(days=1)
        return column.dt.year + days / (365 + column.dt.is_leap_year)
    return column


def pictures_read(table_path: Path, images_folder: Path, layout: TableLayout) -> dict[str, Path]:
    """Every file that `prepare_table` opens, under its name in the data set's `source` column."""
    return _listed(table_path, images_folder, layout).files


def _listed(path: Path, folder: Path, layout: TableLayout) -> Listed:
    return list_images(read_written(path, layout.sheet, layout.encoding), folder, layout)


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
    prepare_photos(read_photos(_listed(path, images, layout)), path, folder, size)
