"""Examining the cues: each one's levels and verdict."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from wcst.auditing.predictions.coding import Coded, intervals, is_measurement, levels, may_be_codes
from wcst.auditing.predictions.intervals import renumbered
from wcst.auditing.predictions.pull import SHORTCUT, WEAKNESS
from wcst.auditing.predictions.shift import Ranks
from wcst.auditing.predictions.sides import Sides
from wcst.auditing.predictions.verdict import judge
from wcst.auditing.settings import Thresholds
from wcst.errors import InputError

MOST_GROUPS = 2_000_000
_STRAY_LABELS = 0.002
_ROWS_A_LEVEL = 5
_SAMPLE = 50_000


@dataclass(frozen=True)
class Scored:
    """The held-out rows. `rows` marks them in the whole table."""

    rows: np.ndarray
    labels: Coded
    predicted: Coded
    ranks: Ranks | None
    units: np.ndarray | None
    thresholds: Thresholds
    cues: int
    """How many cues are examined, times the findings that they are examined for."""
    described: np.ndarray
    """The rows of the whole table for which cues were given."""

    @cached_property
    def right(self) -> np.ndarray:
        return self.labels.codes == self.predicted.codes

    @cached_property
    def class_accuracy(self) -> np.ndarray:
        codes, classes = self.labels.codes, len(self.labels.names)
        return np.bincount(codes, self.right, classes) / np.maximum(np.bincount(codes, minlength=classes), 1)

    def here(self, cue: Coded) -> Coded:
        """A cue of the whole table in these rows, with only the levels that occur."""
        codes, occurring = renumbered(cue.codes[self.rows])
        return Coded(codes, [cue.names[level] for level in occurring])

    def judge(self, cue: Coded, fixed: Coded | None = None) -> dict[str, Any]:
        sides = Sides(self.labels, self.here(cue), self.units, fixed and self.here(fixed), self.cues)
        return judge(sides, self.predicted, self.ranks, self.thresholds)


def examine(column: pd.Series, kind: str | None, scored: Scored) -> tuple[Coded, dict[str, Any]]:
    """The cue's level in every row of the table, and its row of the table of cues."""
    tried = []
    for cue in _readings(column, kind, scored):
        tried.append((cue, scored.judge(cue)))
        if tried[-1][1]["verdict"] == SHORTCUT:
            break
    accused = [each for verdict in (SHORTCUT, WEAKNESS) for each in tried if each[1]["verdict"] == verdict]
    cue, row = (accused or tried)[0]
    return cue, row | {"gives_label": gives_label(column[scored.rows], scored.labels)}


def gives_label(column: pd.Series, labels: Coded) -> bool:
    """Whether the label can be read from the column, as a species from a breed or "adult" from an age."""
    step = len(column) // _SAMPLE + 1
    values, distinct = pd.factorize(column.iloc[::step], sort=is_measurement(column))
    values, classes = values[values >= 0], labels.codes[::step][values >= 0].astype(np.int64)
    sizes = np.bincount(classes, minlength=1)
    if not (minority := len(classes) - sizes.max()):
        return False
    if is_measurement(column):
        changes = np.count_nonzero(np.diff(classes[np.argsort(values, kind="stable")]))
        if changes < np.count_nonzero(sizes) <= len(classes) / _ROWS_A_LEVEL:
            return True
    if len(distinct) * _ROWS_A_LEVEL > len(classes):
        return False
    cells, counts = np.unique(values * len(sizes) + classes, return_counts=True)
    np.maximum.at(read_rightly := np.zeros(len(distinct)), cells // len(sizes), counts)
    return bool(len(classes) - read_rightly.sum() <= _STRAY_LABELS * minority)


def _readings(column: pd.Series, kind: str | None, scored: Scored) -> Iterator[Coded]:
    if kind == "continuous" and column.dtype.kind not in "iufMm":
        raise InputError(f"Column {column.name!r} is not all numbers or dates, so it cannot be continuous.")
    cut = kind == "continuous" or (kind is None and is_measurement(column))
    if cut:
        yield _occurring(intervals(column, scored.thresholds.levels, scored.rows), scored.described)
    # Cutting codes into intervals would average a shortcut away, so they are also tried one by one.
    if not cut or (kind is None and may_be_codes(column)):
        cue = _occurring(levels(column), scored.described)
        if len(cue.names) * len(scored.labels.names) <= MOST_GROUPS:
            yield cue
        elif not cut:
            raise InputError(
                f"Column {column.name!r} has {len(cue.names):,} levels, which makes over {MOST_GROUPS:,} "
                "groups. Merge some, or leave it out of the cues."
            )


def _occurring(cue: Coded, described: np.ndarray) -> Coded:
    """Without the last level, for missing values, if no described row has it."""
    missing = cue.codes == len(cue.names) - 1
    return cue if missing[described].any() else Coded(np.where(missing, -1, cue.codes), cue.names[:-1])
