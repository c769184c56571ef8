"""What every measure of a cue compares: the rows at a level with those elsewhere, within a true class."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from wcst.auditing.predictions.coding import Coded
from wcst.auditing.predictions.intervals import critical_value, renumbered, rows_per_unit

AT, ELSEWHERE = 0, 1


@dataclass(frozen=True)
class Effects:
    """An effect of each level (a row) toward each class (a column), and how far its interval reaches.

    A level that shares no true class with another has no effect: its row is NaN.
    """

    estimate: np.ndarray
    below: np.ndarray
    above: np.ndarray

    def __getitem__(self, levels: np.ndarray) -> "Effects":
        return Effects(self.estimate[levels], self.below[levels], self.above[levels])

    @property
    def unknown(self) -> np.ndarray:
        return np.isnan(self.estimate[:, 0])

    @property
    def lows(self) -> np.ndarray:
        """Of each level's largest effect, which is never negative, since a level's effects sum to 0."""
        return np.fmax((self.estimate - self.below).max(1), 0)

    @property
    def highs(self) -> np.ndarray:
        return np.fmin((self.estimate + self.above).max(1), 1)

    def growth_to_exceed(self, line: float) -> float:
        """How many times as many rows would put one effect surely above the line, if it stayed as it is."""
        over = self.estimate > line
        return float(np.min(self.below[over] / (self.estimate[over] - line), initial=np.inf) ** 2)

    def growth_to_stay_under(self, line: float) -> float:
        """The same, to put all effects surely under the line."""
        if not (self.estimate < line).all():
            return np.inf
        return float(np.max(self.above / (line - self.estimate), initial=0) ** 2)


@dataclass(frozen=True)
class Sides:
    """A stratum is a true class or, with another cue held `fixed`, a class at one level of that cue.

    Every level of `cue` must occur, and `units` are numbered from 0 without gaps.
    """

    labels: Coded
    cue: Coded
    units: np.ndarray | None = None
    fixed: Coded | None = None
    cues: int = 1
    """How many cues are examined. Any of them could be accused by chance, so lower ends allow for all."""

    @property
    def strata_a_class(self) -> int:
        return len(self.fixed.names) if self.fixed else 1

    @property
    def shape(self) -> tuple[int, int]:
        """Levels × strata."""
        return len(self.cue.names), len(self.labels.names) * self.strata_a_class

    @cached_property
    def strata(self) -> np.ndarray:
        classes = self.labels.codes.astype(np.int64)
        return classes * self.strata_a_class + self.fixed.codes if self.fixed else classes

    @cached_property
    def cells(self) -> np.ndarray:
        return self.cue.codes.astype(np.int64) * self.shape[1] + self.strata

    def total(self, values: np.ndarray | None = None) -> np.ndarray:
        """The sum of the rows' values, or else their number, for each level and stratum."""
        sums = np.bincount(self.cells, values, self.shape[0] * self.shape[1])
        return sums.reshape(self.shape).astype(float)

    @cached_property
    def rows(self) -> np.ndarray:
        """The rows AT each level and ELSEWHERE: 2 × levels × strata."""
        at = self.total()
        return np.stack([at, at.sum(0) - at])

    @cached_property
    def worth(self) -> np.ndarray:
        """How many independent rows those are worth if a unit's rows all say the same (Kish)."""
        if self.units is None:
            return self.rows
        within = self.total(rows_per_unit(self.cells, self.units))
        across = self.total(rows_per_unit(self.strata, self.units))
        elsewhere = across.sum(0) - 2 * across + within
        return self.rows**2 / np.maximum(np.stack([within, elsewhere]), 1)

    @cached_property
    def usable(self) -> np.ndarray:
        """Whether a stratum has rows on both sides of a level."""
        return (self.rows[AT] > 0) & (self.rows[ELSEWHERE] > 0)

    @cached_property
    def terms(self) -> np.ndarray:
        """How many strata each level's mean is over, as a column. NaN where there is none."""
        return np.where(self.usable.any(1), self.usable.sum(1), np.nan)[:, None]

    def critical_values(self, classes: int) -> tuple[float, float]:
        """For the lower and the upper ends of the effects of all levels toward so many classes."""
        levels = self.shape[0]
        # With two levels or two classes, the second's effect is minus the first's.
        comparisons = (levels if levels > 2 else 1) * (classes if classes > 2 else 1)
        units = None if self.units is None else int(self.units.max()) + 1
        return critical_value(comparisons * self.cues, units), critical_value(comparisons, units)

    @cached_property
    def units_tie_strata(self) -> bool:
        """Whether a unit lies in several strata, so that their terms are not independent."""
        if self.units is None:
            return False
        stratum_of = np.zeros(self.units.max() + 1, np.int64)
        stratum_of[self.units] = self.strata
        return bool((stratum_of[self.units] != self.strata).any())

    @cached_property
    def _clusters(self) -> tuple[Any, Any, np.ndarray, Any, Any]:
        """The weighted sums by cell and by cluster, each cluster's level, its weight in each cell, and how
        far two cells share their clusters."""
        assert self.units is not None
        levels, strata = self.shape
        cluster, clusters = renumbered(self.units.astype(np.int64) * levels + self.cue.codes)
        weight = (self.usable / np.maximum(self.rows[AT], 1)).ravel()[self.cells]
        present = sparse.csc_array((weight, (self.cells, cluster)), (levels * strata, len(clusters)))
        by_cell, by_cluster = (
            summing(self.cells, levels * strata, weight),
            summing(cluster, len(clusters), weight),
        )
        return by_cell, by_cluster, clusters % levels, present, present @ present.T

    def spread_between_units(self, values: np.ndarray | sparse.csr_array) -> np.ndarray:
        """The cluster-robust standard error of each level's effect on each column of `values`.

        One pass serves all levels: a unit's rows at one level are a cluster, and the rows elsewhere are
        the other levels, each weighted by its size.
        """
        assert self.units is not None
        (levels, strata), count = self.shape, len(self.cells)
        by_cell, by_cluster, level_of, present, overlaps = self._clusters
        given, means = by_cluster @ values, by_cell @ values
        # The sums of (given − present.T @ means)² by level, without that dense matrix.
        mixed = overlaps @ means - 2 * (present @ given)
        squares = summing(level_of, levels) @ (given * given)
        squares = squares + summing(np.arange(levels * strata) // strata, levels) @ (means * mixed)
        squares = squares.toarray() if sparse.issparse(squares) else squares
        units = self.units.max() + 1
        at = np.maximum(squares, 0) * units / max(units - 1, 1) / np.nan_to_num(self.terms, nan=1) ** 2
        sizes = self.rows[AT].sum(1, keepdims=True)
        weighted = sizes**2 * at
        elsewhere = np.maximum(weighted.sum(0) - weighted, 0) / np.maximum(count - sizes, 1) ** 2
        return np.sqrt(at + elsewhere)


def summing(groups: np.ndarray, size: int, weights: np.ndarray | None = None) -> sparse.csc_array:
    """The matrix that sums a table's rows by group."""
    weights = np.ones(len(groups)) if weights is None else weights
    return sparse.csc_array((weights, groups, np.arange(len(groups) + 1)), (size, len(groups)))
