"""Drawing the parts of WCST-ML (the paper's section 2.1)."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from wcst.data.dataset import Dataset
from wcst.data.painting.cues import level_names
from wcst.data.splits.cells import Cell, Cells, sort_into_cells
from wcst.data.splits.pairings import Pairing
from wcst.data.splits.pools import lottery
from wcst.data.splits.predictivity import labels_by_cell
from wcst.data.splits.settings import CueRule, SplitSettings, predictivities
from wcst.data.splits.split import LABEL, Split
from wcst.errors import InputError


def make_split(
    dataset: Dataset,
    cues: Sequence[str],
    settings: SplitSettings | None = None,
    *,
    rules: Mapping[str, CueRule] | None = None,
    classes: int | None = None,
) -> Split:
    """Split a data set into `diagonal`, `full` and `test` for a set of cues, each with `classes` classes."""
    settings = settings or SplitSettings()
    split = draw_split(
        dataset, sort_into_cells(dataset, list(cues), rules or {}, classes, settings), settings
    )
    split.check_painters()
    return split


def draw_split(dataset: Dataset, cells: Cells, settings: SplitSettings, pairing: Pairing = ()) -> Split:
    """Draw the three parts. With a `pairing`, class i of cue k is what was its class `pairing[k][i]`."""
    check_cells(cells, settings)
    cues = list(cells.classes)
    pairing = pairing or (tuple(range(cells.count)),) * len(cues)
    was = {cell: tuple(order[i] for order, i in zip(pairing, cell, strict=True)) for cell in cells.train}
    train = {cell: cells.train[old] for cell, old in was.items()}
    parts = {
        "diagonal": _equally(
            {cell: places for cell, places in train.items() if len(set(cell)) == 1}, settings.diagonal_size
        ),
        "full": _equally(train, settings.full_size),
        "test": {cell: (cells.test[old], settings.test_per_cell) for cell, old in was.items()},
    }

    shares, labels = predictivities(settings.predictivity, cues, cells.count), {}
    if min(shares) < 1:
        each = next(iter(parts["diagonal"].values()))[1] or 0
        available = {cell: len(places) for cell, places in train.items()}
        labels = labels_by_cell(shares, cells.count, each, available)
        parts["diagonal"] = {cell: (train[cell], len(own)) for cell, own in labels.items()}

    palette = dataset.images.palette
    color = palette.cue if palette else None
    drawn = []
    for part, quotas in parts.items():
        turns = _turns(list(quotas), cues, color, cells)
        for cell, (places, most) in quotas.items():
            if most:
                places = np.roll(places, -(each if labels and part == "diagonal" else most) * turns[cell])
            classes: dict[str, int | list[int]] = dict(zip(cues, cell, strict=True))
            if labels:
                classes[LABEL] = labels[cell] if part == "diagonal" else cell[0]
            drawn.append(cells.pictures.iloc[places[:most]].assign(part=part, **classes))
    table = pd.concat(drawn, ignore_index=True)
    # A colour or a paint outside the set varies at random.
    applied = {cue: level_names(cells.count) for cue in cells.painted}
    if palette:
        applied[palette.cue] = list(palette.colors)
    for cue, values in applied.items():
        if cue not in cues:
            draw = lottery(
                table["picture"].to_numpy(), settings.seed, "color" if cue == color else f"paint {cue}"
            )
            table[cue] = np.array(values)[(draw * len(values)).astype(int)]
    others = [cue for cue in (*dataset.cues, *cells.painted) if cue not in cues]
    names = {
        cue: [cells.classes[cue].names[i] for i in order] for cue, order in zip(cues, pairing, strict=True)
    }
    columns = ["source", "part", *cues, *others, "row", *([LABEL] if labels else [])]
    return Split(dataset.images, table[columns], names, pairing, cells.painted)


def _turns(of_part: list[Cell], cues: list[str], color: str | None, cells: Cells) -> dict[Cell, int]:
    """Cells that differ only in colour or paint have the same pictures, so they take them in turns."""
    colors = cells.count if color in cues else 1
    earlier: Counter[Cell] = Counter()
    turns = {}
    for cell in of_part:
        classes = dict(zip(cues, cell, strict=True))
        unpainted = tuple(number for cue, number in classes.items() if cue not in cells.painted)
        turns[cell] = earlier[unpainted] * colors + (cell[cues.index(color)] if color in cues else 0)
        earlier[unpainted] += 1
    return turns


def _equally(pools: Mapping[Cell, np.ndarray], total: int) -> dict[Cell, tuple[np.ndarray, int | None]]:
    each = min(total // len(pools), *map(len, pools.values()))
    return {cell: (places, each) for cell, places in pools.items()}


def check_cells(cells: Cells, settings: SplitSettings) -> None:
    for key, size, needed in (
        ("diagonal_size", settings.diagonal_size, cells.count),
        ("full_size", settings.full_size, len(cells.train)),
    ):
        if size < needed:
            raise InputError(f"split.{key} is {size}, too few for {needed} cells. Raise it.")
    for pool, members in (("training", cells.train), ("test", cells.test)):
        cell = min(members, key=lambda cell: len(members[cell]))
        if len(members[cell]) < settings.min_per_cell:
            name = ", ".join(
                f"{cue} = {classes.names[i]}"
                for (cue, classes), i in zip(cells.classes.items(), cell, strict=True)
            )
            raise InputError(
                f"The cell ({name}) has too few images: {len(members[cell])} in the {pool} pool, where "
                f"split.min_per_cell asks for {settings.min_per_cell}. Add images, use fewer cues or "
                "`classes`, name other `values` or `edges`, or lower that setting."
            )
