"""Which columns are cues, and the verdict on each."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from wcst.auditing.coding import Coded, intervals, is_measurement, levels, may_be_codes
from wcst.auditing.pull import SHORTCUT, UNDECIDED, Pulls, pulls
from wcst.auditing.settings import Thresholds
from wcst.errors import InputError

MOST_GROUPS = 2_000_000
COLUMNS = (
    "verdict pull low high level toward surest_level surest_toward surest_pull rows_wanted unknown_level"
)

_OUTPUT = re.compile(
    r"(y_?)?(pred(ict(ed|ions?))?|prob(a|s|ability)?|logits?|conf(idence)?)([ _.-].*|\d+)?"
    r"|score|loss|(is_)?correct",
    re.IGNORECASE,
)
_TOGETHER = 0.1  # Cramér's V within the classes.
_MOST_PAIRED = 10


def why_no_cue(column: pd.Series, classes: int) -> str | None:
    """Why a column is passed over when the user names no cues."""
    try:
        values, distinct = column.count(), column.nunique()
    except TypeError:
        return "lists"
    if _OUTPUT.fullmatch(str(column.name)):
        return "named like a model's output"
    if distinct + (values < len(column)) < 2:
        return "only one value"
    if is_measurement(column):
        counter = (
            column.dtype.kind in "iu" and distinct == values and column.max() - column.min() < 1.25 * values
        )
        return "a running number" if counter else None
    if distinct > max(values / 2, 10) or distinct * classes > MOST_GROUPS:
        return "too many values"
    return None


@dataclass(frozen=True)
class Scored:
    """The held-out rows. `rows` marks them in the whole table."""

    rows: np.ndarray
    labels: Coded
    predicted: Coded
    units: np.ndarray | None
    thresholds: Thresholds

    def pulls(self, cue: Coded, fixed: Coded | None = None) -> tuple[Pulls, list[str]]:
        """The pulls of the levels that occur here, and their names."""
        codes, strata = cue.codes[self.rows], self.labels.codes.astype(np.int64)
        if fixed:
            strata = strata * len(fixed.names) + fixed.codes[self.rows]
        occurs = np.bincount(codes, minlength=len(cue.names)) > 0
        here = Coded((np.cumsum(occurs) - 1)[codes], np.array(cue.names, object)[occurs].tolist())
        return pulls(strata, here, self.predicted, self.units), here.names


def examine(column: pd.Series, kind: str | None, scored: Scored) -> tuple[Coded, dict[str, Any]]:
    """The cue's level in every row of the table, and its row of the table of cues."""
    tried = []
    for cue in _readings(column, kind, scored):
        tried.append((cue, _judge(*scored.pulls(cue), scored)))
        if tried[-1][1]["verdict"] == SHORTCUT:
            return tried[-1]
    return tried[0]


def _readings(column: pd.Series, kind: str | None, scored: Scored) -> Iterator[Coded]:
    if kind == "continuous" and column.dtype.kind not in "iufMm":
        raise InputError(f"Column {column.name!r} is not all numbers or dates, so it cannot be continuous.")
    cut = kind == "continuous" or (kind is None and is_measurement(column))
    if cut:
        yield _occurring(intervals(column, scored.thresholds.levels, scored.rows))
    # Cutting codes into intervals would average a shortcut away, so they are also tried one by one.
    if not cut or (kind is None and may_be_codes(column)):
        cue = _occurring(levels(column))
        if len(cue.names) * len(scored.labels.names) <= MOST_GROUPS:
            yield cue
        elif not cut:
            raise InputError(
                f"Column {column.name!r} has {len(cue.names):,} levels, which makes over {MOST_GROUPS:,} "
                "groups. Merge some, or leave it out of the cues."
            )


def _occurring(cue: Coded) -> Coded:
    """Without the last level, for missing values, if no row has it."""
    return cue if (cue.codes == len(cue.names) - 1).any() else Coded(cue.codes, cue.names[:-1])


def _judge(found: Pulls, levels: list[str], scored: Scored) -> dict[str, Any]:
    row: dict[str, Any] = {"verdict": found.verdict(scored.thresholds), "low": found.low, "high": found.high}
    if found.unknown.any():
        row["unknown_level"] = levels[int(found.unknown.argmax())]
    if found.unknown.all():
        return row
    for prefix, values in (("", found.estimate), ("surest_", found.estimate - found.below)):
        # Of equals the last level, which is the "yes" of yes and no; the classes' order must play no part.
        tied = np.argwhere(values >= np.nanmax(values) - 1e-9)
        level, toward = max(tied, key=lambda pair: (pair[0], scored.predicted.names[pair[1]]))
        row[f"{prefix}pull"] = float(found.estimate[level, toward])
        row |= {f"{prefix}level": levels[level], f"{prefix}toward": scored.predicted.names[toward]}
    if row["verdict"] == UNDECIDED and math.isfinite(growth := found.growth_to_decide(scored.thresholds)):
        row["rows_wanted"] = math.ceil(float(f"{max(growth - 1, 0.05) * len(scored.labels.codes):.2g}"))
    return row


def held_fixed(shortcuts: Mapping[str, Coded], scored: Scored) -> pd.DataFrame:
    """For two shortcuts that go together, each one's pull with the other held fixed."""
    rows = []
    for name, other in permutations(list(shortcuts)[:_MOST_PAIRED], 2):
        if _go_together(shortcuts[name][scored.rows], shortcuts[other][scored.rows], scored.labels):
            found, _ = scored.pulls(shortcuts[name], shortcuts[other])
            pull = np.nan if found.unknown.all() else np.nanmax(found.estimate)
            rows.append((name, other, found.verdict(scored.thresholds), pull, found.low, found.high))
    return pd.DataFrame(rows, columns=["cue", "fixed", "verdict", "pull", "low", "high"])


def _go_together(first: Coded, second: Coded, labels: Coded) -> bool:
    shape = len(labels.names), len(first.names), len(second.names)
    if math.prod(shape) > MOST_GROUPS:
        return False
    cells = np.ravel_multi_index((labels.codes, first.codes, second.codes), shape)
    counts = np.bincount(cells, minlength=math.prod(shape)).reshape(shape)
    across, down = counts.sum(2, keepdims=True), counts.sum(1, keepdims=True)
    expected = across * down / np.maximum(counts.sum((1, 2), keepdims=True), 1)
    chi2 = ((counts - expected) ** 2 / np.where(expected, expected, 1)).sum()
    freedom = (np.maximum((across > 0).sum(1) - 1, 0) * np.maximum((down > 0).sum(2) - 1, 0)).sum()
    strength = chi2 / len(cells) / max(min(shape[1:]) - 1, 1)
    return bool(freedom and special.chdtrc(freedom, chi2) < 0.01 and strength > _TOGETHER**2)
