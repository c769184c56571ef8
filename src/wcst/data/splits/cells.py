"""The L^K cells of a cue set, and the pictures that each may draw on."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from wcst.data.columns import POOL, RESERVED
from wcst.data.dataset import Dataset
from wcst.data.painting.cues import PaintedCue, level_names, painted_together
from wcst.data.split_column import TEST, TRAIN
from wcst.data.splits.classes import Classes, choose_classes
from wcst.data.splits.pools import given_pools, lottery, pool_units
from wcst.data.splits.settings import CueRule, SplitSettings
from wcst.errors import InputError, suggestion

MOST_CELLS = 10_000
Cell = tuple[int, ...]


@dataclass(frozen=True)
class Cells:
    pictures: pd.DataFrame
    """One row for each distinct picture that can be used, in a seeded order."""
    classes: dict[str, Classes]
    train: dict[Cell, np.ndarray]
    test: dict[Cell, np.ndarray]
    left_out: dict[str, int]
    painted: dict[str, PaintedCue] = field(default_factory=dict)
    """Those of the set, and some others. Cells that differ only in paint or colour share their pictures."""

    @property
    def count(self) -> int:
        """L, the number of classes of each cue."""
        return len(next(iter(self.classes.values())).names)


def sort_into_cells(
    dataset: Dataset,
    cues: Sequence[str],
    rules: Mapping[str, CueRule],
    count: int | None,
    settings: SplitSettings,
) -> Cells:
    painted = _painted_cues(dataset, rules)
    known = [*dataset.cues, *painted]
    for cue in (*cues, *rules):
        if cue not in known:
            raise InputError(f"The data set has no cue {cue!r}. {suggestion(cue, known)}")
    if len(cues) < 2 or len(set(cues)) < len(cues):
        raise InputError(f"A cue set needs two or more different cues, not {list(cues)}.")
    painted = painted_together(painted, cues)
    palette = dataset.images.palette
    stored = [cue for cue in cues if cue in dataset.table]
    table = dataset.table.assign(group=pool_units(dataset.table))
    # Which copy stands for a picture must not depend on the order of the files.
    table = table.sort_values(["picture", *stored, "source"], ignore_index=True)
    distinct = table.drop_duplicates("picture")

    columns = {cue: distinct[cue] for cue in stored}
    rules = {cue: rules.get(cue, CueRule()) for cue in cues}
    if palette and palette.cue in cues:
        columns[palette.cue] = pd.Series(list(palette.colors), index=list(palette.colors))
    # A painted cue has as many levels as the others have classes.
    unpainted = {cue: columns[cue] for cue in cues if cue not in painted}
    chosen = choose_classes(unpainted, rules, count) if unpainted else {}
    count = min((len(each.names) for each in chosen.values()), default=count or 2)
    classes = {cue: chosen.get(cue) or Classes(level_names(count)) for cue in cues}
    if count ** len(cues) > MOST_CELLS:
        raise InputError(
            f"{len(cues)} cues of {count} classes make {count ** len(cues):,} cells, and the limit is "
            f"{MOST_CELLS:,}. Use fewer cues, or lower the cue set's `classes`."
        )

    coded = pd.DataFrame({cue: classes[cue].of(table[cue]) for cue in stored}, index=table.index)
    by_picture = coded.groupby(table["picture"])
    disputed = (by_picture.transform("min") != by_picture.transform("max")).any(axis=1)[distinct.index]
    outside = (coded.loc[distinct.index] < 0).any(axis=1) & ~disputed
    pictures = distinct[~disputed & ~outside]
    pictures = pictures.iloc[lottery(pictures["picture"].to_numpy(), settings.seed, "order").argsort()]
    training = lottery(pictures["group"].to_numpy(), settings.seed, "pool") < settings.train_share
    left_out = {
        "copies disagree on a class": int(disputed.sum()),
        "a value is missing or not among the classes": int(outside.sum()),
    }
    if POOL in table:
        pools = given_pools(table)[pictures.index]
        used = pools.isin([TRAIN, TEST])
        left_out |= pools[~used].value_counts().sort_index().to_dict()
        pictures, training = pictures[used], (pools[used] == TRAIN).to_numpy()

    # Each combination of the stored cues' classes has a number, whose digits in base L they are.
    place_values = count ** np.arange(len(stored))
    flat = coded.loc[pictures.index].to_numpy(int) @ place_values
    members = pd.Series(flat).groupby(flat).indices
    train, test = {}, {}
    for cell in itertools.product(range(count), repeat=len(cues)):
        number = np.array([cell[cues.index(cue)] for cue in stored], int) @ place_values
        places = members.get(number, np.empty(0, int))
        train[cell], test[cell] = places[training[places]], places[~training[places]]
    return Cells(pictures.reset_index(drop=True), classes, train, test, left_out, painted)


def _painted_cues(dataset: Dataset, rules: Mapping[str, CueRule]) -> dict[str, PaintedCue]:
    painted = {}
    for cue, rule in sorted(rules.items()):
        if rule.paint is None:
            continue
        if cue in dataset.cues or cue in RESERVED:
            raise InputError(f"The data set already has a column {cue!r}. Call the painted cue otherwise.")
        painted[cue] = PaintedCue(rule.paint, rule.strength)
    return painted
