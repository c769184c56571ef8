"""A cue's pull: how far its level moves the prediction while the true class stays the same."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from wcst.auditing.coding import Coded
from wcst.auditing.intervals import company, critical_value, wilson
from wcst.auditing.settings import Thresholds

SHORTCUT, CLEAR, UNDECIDED = "shortcut", "clear", "undecided"
_NUMBERS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Pulls:
    """pull(a, c), and how far its interval reaches, with a row a level and a column a class.

    A level that shares no true class with another has no pull: its row is NaN.
    """

    estimate: np.ndarray
    below: np.ndarray
    above: np.ndarray

    @property
    def unknown(self) -> np.ndarray:
        return np.isnan(self.estimate[:, 0])

    @property
    def low(self) -> float:
        """Of the largest pull, which is never negative, since a level's pulls sum to 0."""
        return float(np.nanmax(self.estimate - self.below, initial=0))

    @property
    def high(self) -> float:
        return 1.0 if self.unknown.any() else min(float(np.max(self.estimate + self.above)), 1.0)

    def verdict(self, thresholds: Thresholds) -> str:
        if self.low > thresholds.shortcut:
            return SHORTCUT
        return CLEAR if self.high < thresholds.clear else UNDECIDED

    def growth_to_decide(self, thresholds: Thresholds) -> float:
        """How many times as many rows would give a verdict, if the pulls stayed as they are."""
        with np.errstate(divide="ignore", invalid="ignore"):
            up = self.below / np.maximum(self.estimate - thresholds.shortcut, 0)
            down = self.above / np.maximum(thresholds.clear - self.estimate, 0)
        return float(np.fmin(np.nanmin(up, initial=np.inf), down.max()) ** 2)


def pulls(strata: np.ndarray, cue: Coded, predicted: Coded, units: np.ndarray | None = None) -> Pulls:
    """The mean, over the strata with rows both at a and elsewhere, of P(c | a) − P(c | not a).

    `strata` are the true classes, or those crossed with a cue that is held fixed. Every level must occur.
    The terms' own intervals are added in quadrature (Newcombe 1998).
    """
    strata = pd.factorize(strata)[0]
    levels, classes, size = len(cue.names), len(predicted.names), strata.max() + 1
    # Only the pairs of stratum and prediction that occur are counted, so thousands of classes cost little.
    pair, pairs = pd.factorize(strata * classes + predicted.codes)
    stratum_of, class_of = np.divmod(pairs, classes)
    to_class = _counts(np.arange(len(pairs)), class_of, (len(pairs), classes))
    hits, all_hits = _counts(cue.codes, pair, (levels, len(pairs))), np.bincount(pair)
    rows, worth = _sides(strata, cue, units)
    usable = (rows[0] > 0) & (rows[1] > 0)
    # With two levels or two classes, the second's pull is minus the first's.
    comparisons = (levels if levels > 2 else 1) * (classes if classes > 2 else 1)
    z = critical_value(comparisons, None if units is None else len(pd.unique(units)))

    sums = np.zeros((3, levels, classes))
    step = max(_NUMBERS_AT_ONCE // max(len(pairs), size), 1)
    for part in (slice(start, start + step) for start in range(0, levels, step)):
        at = hits[part].toarray()
        share = np.stack([at, all_hits - at]) / np.maximum(rows[:, part][..., stratum_of], 1)
        never = _terms(np.zeros_like(worth[:, part]), worth[:, part], z) * usable[part]
        seen = _terms(share, worth[:, part][..., stratum_of], z) * usable[part][:, stratum_of]
        sums[:, part] = [more @ to_class for more in seen - never[..., stratum_of]]
        sums[:, part] += never.sum(2, keepdims=True)
    reach = np.sqrt(np.maximum(sums[1:], 0))
    if units is not None:
        reach = np.maximum(reach, z * _spread_between_units(strata, cue, predicted, units, rows))
    count = np.where(usable.any(1), usable.sum(1), np.nan)[:, None]
    return Pulls((sums[0] / count).round(12) + 0.0, *reach / count)


def _counts(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    places, cells = pd.factorize(rows.astype(np.int64) * shape[1] + columns)
    return sparse.csr_array((np.bincount(places).astype(float), np.divmod(cells, shape[1])), shape)


def _sides(strata: np.ndarray, cue: Coded, units: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The rows at each level and elsewhere (2 × levels × strata), and their worth in independent ones."""
    shape = len(cue.names), strata.max() + 1
    cells = cue.codes * shape[1] + strata

    def total(weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape).astype(float)

    at = total()
    rows = np.stack([at, at.sum(0) - at])
    if units is None:
        return rows, rows
    within, across = total(company(cells, units)), total(company(strata, units))
    return rows, rows**2 / np.maximum(np.stack([within, across.sum(0) - 2 * across + within]), 1)


def _terms(share: np.ndarray, worth: np.ndarray, z: float) -> np.ndarray:
    """The difference of the two sides' shares, and the squares of how far it may be too high and too low."""
    low, high = wilson(share, worth, z)
    # Wilson's reach is too short to be added up over many strata of a few rows each. The variance is not.
    variance = np.where(worth >= 2, share * (1 - share) / np.maximum(worth - 1, 1), 1 / 4)
    down, up = (np.maximum(reach**2, z**2 * variance) for reach in (share - low, high - share))
    return np.stack([share[0] - share[1], down[0] + up[1], up[0] + down[1]])


def _spread_between_units(
    strata: np.ndarray, cue: Coded, predicted: Coded, units: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """The cluster-robust standard error of each sum of terms: a unit can tie several together."""
    unit = pd.factorize(units)[0]
    count, size, classes = unit.max() + 1, rows.shape[2], len(predicted.names)
    variance = np.zeros((len(cue.names), classes))
    for level in range(len(cue.names)):
        cell = (cue.codes != level) * size + strata
        inverse = (rows[:, level] > 0).all(0) / np.maximum(rows[:, level], 1)
        weight = (inverse * [[1], [-1]]).ravel()[cell]
        share = sparse.csr_array((np.abs(weight), (cell, predicted.codes)), (2 * size, classes))
        given = sparse.csr_array((weight, (unit, predicted.codes)), (count, classes))
        present = sparse.csr_array((weight, (unit, cell)), (count, 2 * size))
        # The columns' sums of (given − present @ share)², without that dense matrix.
        mixed = (present.T @ present) @ share - 2 * (present.T @ given)
        variance[level] = (given * given).sum(0) + (share * mixed).sum(0)
    return np.sqrt(np.maximum(variance, 0) * count / max(count - 1, 1))
