"""What a user's table allows: its cues' classes, and which cue sets have enough images."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations, islice, product
from pathlib import Path

import numpy as np
import pandas as pd

from wcst.auditing.inputs.tree import tree_table
from wcst.cli.intake.survey import spelling_notes
from wcst.data.arrays import ArrayFile, list_arrays, pixels_id
from wcst.data.columns import POOL, RESERVED
from wcst.data.dataset import Dataset
from wcst.data.decode import UnreadableImage, copy_id
from wcst.data.images import ArrayImages
from wcst.data.own import Listed, TableLayout, list_images, read_photos
from wcst.data.painting.cues import PaintedCue
from wcst.data.photos import UNREADABLE, Skipped
from wcst.data.splits.cells import MOST_CELLS, Cells, sort_into_cells
from wcst.data.splits.classes import as_text, choose_classes
from wcst.data.splits.make import check_cells
from wcst.data.splits.settings import CueRule, SplitSettings
from wcst.errors import InputError
from wcst.progress import Progress
from wcst.spreadsheet import Written, read_written
from wcst.spreadsheet.values import FEW_VALUES

Say = Callable[[str], None]
_MOST_LISTED, _MOST_SETS = 32, 40
_MOST_CODES = 10
_ANY_SIZE = SplitSettings(diagonal_size=10**9, full_size=10**9)


@dataclass(frozen=True)
class Request:
    table: Path | None
    """None if the `images` are folders of classes, or a file of arrays."""
    images: Path
    cues: list[str]
    label: str | None
    image_column: str | None
    group: str | None
    sheet: str | None
    encoding: str | None
    split: str | None
    paint: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Inspected:
    layout: TableLayout
    label: str | None
    cells: Cells
    """Of the largest cue set that has enough images."""
    painted: dict[str, CueRule]


def inspect(request: Request, say: Say) -> Inspected:
    arrays = ArrayFile(request.images, request.image_column) if request.images.is_file() else None
    if request.table:
        written = read_written(request.table, request.sheet, request.encoding)
    else:
        written = arrays.table() if arrays else tree_table(request.images)
        request = _with_what_it_has(request, written)
    layout, label = _layout(request, written)
    painted = _painted_cues(request, written)
    if arrays:
        listed = list_arrays(written, layout)
    else:
        listed = list_images(
            written, request.images, layout if request.table else replace(layout, image_column="file")
        )
    for note in [*written.notes, *spelling_notes(listed.rows[list(layout.cues)])]:
        say(f"note: {note}")
    if arrays:
        pictures, skipped = {source: pixels_id(image) for source, image in arrays.images()}, listed.skipped
    else:
        pictures, skipped = _read_files(listed)
    rows = listed.rows[listed.rows["source"].isin(pictures)]
    column = f" (column {listed.image_column!r})" if request.table else ""
    say(f"{len(rows):,} rows have an image{column} and every cue.")
    for reason, count in Counter(skip.reason for skip in skipped).items():
        examples = ", ".join(islice((skip.source for skip in skipped if skip.reason == reason), 3))
        more = ", … (tables/skipped.csv will list all)" if count > 3 else ""
        say(f"warning: {count:,} skipped, {reason}: {examples}{more}")
    if rows.empty:
        raise InputError(f"{written.path}: no row is usable. Check --images and --cues.")

    no_pixels = ArrayImages(np.empty((0, 1, 1, 3), np.uint8))
    dataset = Dataset(no_pixels, rows.assign(picture=rows["source"].map(pictures), row=0))
    cells = _best_cue_set(dataset, listed.scales, list(layout.cues), label, painted, say)
    for line in _describe(dataset, listed.scales, cells, painted):
        say(line)
    return Inspected(
        replace(layout, image_column=listed.image_column) if request.table else layout, label, cells, painted
    )


def _with_what_it_has(request: Request, written: Written) -> Request:
    """Folders and arrays bring their own split, and their label if there is only one."""
    _, *columns = (name for name in written.text if name != "split")
    label = request.label or (columns[0] if len(columns) == 1 else None)
    if not (label or request.cues):
        raise InputError(
            f"{written.path} has the labels {', '.join(columns)}. Choose with --label or --cues."
        )
    return replace(
        request, label=label, split=request.split or ("split" if "split" in written.text else None)
    )


def _read_files(listed: Listed) -> tuple[dict[str, int], list[Skipped]]:
    """The number that each readable file shares with its copies, and the other files."""
    pictures, skipped = {}, []
    progress = Progress("files", len(listed.rows))
    for count, file in enumerate(read_photos(listed)):
        progress.at(count)
        if isinstance(file, Skipped):
            skipped.append(file)
            continue
        try:
            pictures[file.source] = copy_id(file.content)
        except UnreadableImage:
            skipped.append(Skipped(file.source, UNREADABLE))
    return pictures, skipped


def _layout(request: Request, written: Written) -> tuple[TableLayout, str | None]:
    def cue(given: str) -> tuple[str, str]:
        column = written.column(given)
        return f"{column} (cue)" if column in RESERVED else column, column

    cues = dict(map(cue, [*filter(None, [request.label]), *request.cues]))
    if len(cues) + len(set(request.paint)) < 2:
        raise InputError(
            "--cues: two or more different columns are needed, counting --label. Or set one column against "
            "a painted cue, as with --paint tint."
        )
    if not cues:
        raise InputError("--paint needs a column to set its cues against. Name one with --label.")
    group, split = (name and written.column(name) for name in (request.group, request.split))
    label = next(iter(cues)) if request.label else None
    return TableLayout(cues, request.image_column, group, request.sheet, request.encoding, split), label


def _painted_cues(request: Request, written: Written) -> dict[str, CueRule]:
    """Each is named for its painter, unless the table has that name already."""
    rules: dict[str, CueRule] = {}
    for paint in dict.fromkeys(request.paint):
        try:
            PaintedCue(paint)
        except InputError as error:
            raise InputError(f"--paint: {error}") from None
        name = paint.rpartition(":")[2]
        while name in (*written.text, *RESERVED, *rules):
            name += " (painted)"
        rules[name] = CueRule(paint=paint)
    return rules


def _best_cue_set(
    dataset: Dataset,
    scales: pd.DataFrame,
    cues: list[str],
    label: str | None,
    painted: dict[str, CueRule],
    say: Say,
) -> Cells:
    """All the cues if they have enough pictures, at fewer classes if need be; else as many as do.

    A painted cue needs no pictures of its own, so every set has all of those.
    """
    fewest = 1 if painted else 2
    smaller = (subset for size in range(len(cues) - 1, fewest - 1, -1) for subset in combinations(cues, size))
    candidates = [
        tuple(cues),
        *islice((subset for subset in smaller if label in (None, *subset)), _MOST_SETS),
    ]
    say("\nCue sets:")
    usable, problems = [], []
    for subset in candidates:
        try:
            cells = _with_most_classes(dataset, scales, list(subset), label, painted)
            usable.append(cells)
            thinnest = min(map(len, cells.train.values())), min(map(len, cells.test.values()))
            outcome = "enough; the thinnest cells have {:,} training and {:,} test images".format(*thinnest)
        except InputError as error:
            problems.append(error)
            outcome = f"not enough. {error}"
        say(f"  {' × '.join([*subset, *painted])}: {outcome}")
    if not usable:
        way_out = "" if painted else " A painted cue needs no more images: try --paint tint."
        raise InputError(f"No cue set has enough images, so no study was written. {problems[-1]}{way_out}")
    if left := [cue for cue in cues if cue not in usable[0].classes]:
        say(f"warning: the study leaves {', '.join(left)} out of its cue set, for want of images.")
    return usable[0]


def _with_most_classes(
    dataset: Dataset, scales: pd.DataFrame, cues: list[str], label: str | None, painted: dict[str, CueRule]
) -> Cells:
    numbers = scales[[cue for cue in cues if cue in scales]]
    codes = {cue: CueRule(ordered=False) for cue in numbers if _are_codes(numbers[cue], cue == label)}
    usual = choose_classes(
        {cue: dataset.table[cue] for cue in cues}, dict.fromkeys(cues, CueRule()) | codes, None
    )
    most_filled_cells = len(dataset.table) / (2 * _ANY_SIZE.min_per_cell)
    most_classes = min(most_filled_cells ** (1 / len(cues)), MOST_CELLS ** (1 / (len(cues) + len(painted))))
    count = max(2, min(len(usual[cues[0]].names), int(most_classes)))
    # Other numbers with few values are tried as categories first, and are cut where those are too thin.
    as_scales = {cue: CueRule(ordered=True) for cue in numbers if cue not in codes}
    measured = replace(dataset, table=dataset.table.assign(**{cue: numbers[cue] for cue in as_scales}))
    ways = [(dataset, codes), (measured, codes | as_scales)] if as_scales else [(dataset, codes)]
    for (data, rules), classes in product(ways, range(count, 1, -1)):
        try:
            cells = sort_into_cells(data, [*cues, *painted], rules | painted, classes, _ANY_SIZE)
            check_cells(cells, _ANY_SIZE)
            return cells
        except InputError as error:
            problem = error
    raise problem


def _are_codes(numbers: pd.Series, is_the_label: bool) -> bool:
    """Whether whole numbers name categories, which an interval would merge: a few, or a label's 0, 1, 2, …"""
    values = np.unique(numbers.dropna())
    counts_up = np.array_equal(values, np.arange(len(values))) or np.array_equal(
        values - 1, np.arange(len(values))
    )
    return bool((values % 1 == 0).all()) and (len(values) <= _MOST_CODES or (is_the_label and counts_up))


def _describe(
    dataset: Dataset, scales: pd.DataFrame, cells: Cells, painted: dict[str, CueRule]
) -> Iterator[str]:
    count = cells.count
    yield f"\nThe study uses {count} classes a cue. Those in one place meet on the diagonal:"
    yield from (f"  {cue}: {' | '.join(classes.names)}" for cue, classes in cells.classes.items())
    for cue, classes in cells.classes.items():
        if cue in painted:
            continue
        values = scales[cue][dataset.table.index] if classes.edges else dataset.table[cue]
        if classes.edges and values.nunique() <= FEW_VALUES:
            yield f"warning: {cue} is cut into intervals. If it holds codes, list some as its `values`."
        dropped = values[classes.of(values) < 0].value_counts()
        if len(dropped):
            listed = ", ".join(map(as_text, dropped.index[:8]))
            if len(dropped) > 8:
                listed += ", …"
            yield f"warning: to reach {count} classes, {cue} drops {listed} ({dropped.sum():,} images)."
            if cue in scales:
                yield "  To cut it into intervals instead, replace its `values` by `ordered: true`."
    if POOL in dataset.table:
        yield from (f"Left out, {reason}: {count:,}" for reason, count in cells.left_out.items() if count)
    thinnest = sorted(sorted(cells.train, key=lambda cell: len(cells.train[cell]))[:_MOST_LISTED])
    which = "each cell" if len(thinnest) == len(cells.train) else f"the {len(thinnest)} thinnest cells"
    yield f"\nPictures in {which} (* is the diagonal):\n  training      test"
    for cell in thinnest:
        name = ", ".join(classes.names[i] for classes, i in zip(cells.classes.values(), cell, strict=True))
        mark = "*" if len(set(cell)) == 1 else " "
        yield f"  {len(cells.train[cell]):8,}{len(cells.test[cell]):10,}  {mark} {name}"
