"""Mutual information from a contingency table, and how much of it chance gives."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtrc, gammaln, xlogy

# Above this expected count, a series in the cell's moments replaces the sum over its possible counts.
_LARGE_CELL = 200


@dataclass(frozen=True)
class Margin:
    """How many rows each level has."""

    counts: np.ndarray

    @cached_property
    def rows(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def entropy(self) -> float:
        shares = self.counts / self.rows
        return float(-xlogy(shares, shares).sum())

    @cached_property
    def sizes(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct counts and how many levels have each. Even an id column has few."""
        return np.unique(self.counts[self.counts > 0], return_counts=True)


@dataclass(frozen=True)
class Levels:
    """Each row's level, as a number from 0."""

    codes: np.ndarray

    @cached_property
    def margin(self) -> Margin:
        return Margin(np.bincount(self.codes))

    def __len__(self) -> int:
        return len(self.margin.counts)


@dataclass(frozen=True)
class Counted:
    """A contingency table's mutual information in nats, and its mean over all shufflings of the rows."""

    mi: float
    chance: float
    rows: int

    @property
    def p(self) -> float:
        """A G-test whose degrees of freedom are G's exact mean, so that sparse tables do not stand out."""
        return float(chdtrc(max(2 * self.rows * self.chance, 1), max(2 * self.rows * self.mi, 0)))


def count(first: Levels, second: Levels) -> Counted:
    """I = H(first) + H(second) − H(both)."""
    both = Margin(_cells(first, second)[1])
    mi = first.margin.entropy + second.margin.entropy - both.entropy
    return Counted(mi, expected_mi(first.margin, second.margin), both.rows)


def count_classwise(label: Levels, factor: Levels) -> list[Counted]:
    """`count` for each class against the rest, from one pass over the rows."""
    cells, inside = _cells(label, factor)
    classes, levels = np.divmod(cells, len(factor))
    total, rows = factor.margin.counts[levels], factor.margin.rows
    outside = total - inside
    terms = xlogy(inside, inside / total) + xlogy(outside, outside / total)
    remaining = -np.bincount(classes, terms, minlength=len(label)) / rows
    margins = {size: Margin(np.array([size, rows - size])) for size in label.margin.sizes[0]}
    chance = {size: expected_mi(margin, factor.margin) for size, margin in margins.items()}
    return [
        Counted(margins[size].entropy - left, chance[size], rows)
        for size, left in zip(label.margin.counts, remaining, strict=True)
    ]


def join(first: Levels, second: Levels) -> Levels:
    """One level for each combination."""
    keys = _keys(first, second)
    return Levels(keys if len(first) * len(second) <= len(keys) else np.unique(keys, return_inverse=True)[1])


def _keys(first: Levels, second: Levels) -> np.ndarray:
    return first.codes.astype(np.int64) * len(second) + second.codes


def _cells(first: Levels, second: Levels) -> tuple[np.ndarray, np.ndarray]:
    """The occupied cells and their counts. Two id columns never make a dense table."""
    keys = _keys(first, second)
    if len(first) * len(second) > 4 * len(keys):
        return np.unique(keys, return_counts=True)
    counts = np.bincount(keys)
    return np.flatnonzero(counts), counts[counts > 0]


def expected_mi(first: Margin, second: Margin) -> float:
    """The mean mutual information of tables with these margins, in which each cell is hypergeometric."""
    rows = first.rows
    first_sizes, first_times = first.sizes
    second_sizes, second_times = second.sizes
    if first_sizes[-1] == rows or second_sizes[-1] == rows:
        return 0.0
    # Each kind of cell: the totals a and b of its row and column, and how many such cells the table has.
    a = np.repeat(first_sizes, len(second_sizes))
    b = np.tile(second_sizes, len(first_sizes))
    times = np.outer(first_times, second_times).ravel()
    large = a * b > _LARGE_CELL * rows
    total = times[large] @ _by_moments(a[large], b[large], rows)
    small = np.flatnonzero(~large)
    for start in range(0, len(small), 4096):
        part = small[start : start + 4096]
        total += times[part] @ _by_summing(a[part], b[part], rows)
    return float(total / rows)


def _by_moments(a: np.ndarray, b: np.ndarray, rows: int) -> np.ndarray:
    """E[n ln(n / mean)] for the count n of a cell with the totals a and b, by Taylor's series."""
    mean = a * b / rows
    variance = mean * (1 - a / rows) * (rows - b) / (rows - 1)
    third = variance * (rows - 2 * a) * (rows - 2 * b) / (rows * max(rows - 2, 1))
    return variance / (2 * mean) - third / (6 * mean**2) + variance**2 / (4 * mean**3)


def _by_summing(a: np.ndarray, b: np.ndarray, rows: int) -> np.ndarray:
    """E[n ln(n / mean)] for the count n of a cell with the totals a and b, summed over every likely n."""
    mean = a * b / rows
    reach = 7 * np.sqrt(mean) + 7
    low = np.maximum(np.maximum(a + b - rows, 0), (mean - reach).astype(np.int64))
    widths = np.minimum(np.minimum(a, b), (mean + reach).astype(np.int64)) - low + 1
    starts, cell = np.cumsum(widths) - widths, np.repeat(np.arange(len(a)), widths)
    n, a, b = np.arange(len(cell)) + (low - starts)[cell], a[cell], b[cell]
    log = -(gammaln(n + 1) + gammaln(a - n + 1) + gammaln(b - n + 1) + gammaln(rows - a - b + n + 1))
    weight = np.exp(log - np.maximum.reduceat(log, starts)[cell])
    return np.bincount(cell, weight * xlogy(n, n / mean[cell])) / np.bincount(cell, weight)
