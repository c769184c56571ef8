"""Intervals for shares, where the rows of one unit (a patient) count as one."""

import itertools

import numpy as np
import pandas as pd
from scipy import special

ALPHA = 0.05


def tail(comparisons: int) -> float:
    """How often each end may miss, if 95% intervals are to hold for all comparisons together (Bonferroni)."""
    return ALPHA / 2 / max(comparisons, 1)


def critical_value(comparisons: int = 1, units: int | None = None) -> float:
    """How many standard errors those intervals reach."""
    if units is None:
        return float(-special.ndtri(tail(comparisons)))
    return float(-special.stdtrit(max(units - 1, 1), tail(comparisons)))


def wilson(share: np.ndarray, count: np.ndarray, z: float) -> tuple[np.ndarray, np.ndarray]:
    centre = (count * share + z**2 / 2) / (count + z**2)
    half = z * np.sqrt(count * share * (1 - share) + z**2 / 4) / (count + z**2)
    return np.clip(centre - half, 0, share), np.clip(centre + half, share, 1)


def exact_low(share: np.ndarray, count: np.ndarray, comparisons: int) -> np.ndarray:
    """Clopper and Pearson's lower end. Wilson's is too high for a few hits among many comparisons."""
    hits = share * count
    low = special.betaincinv(np.maximum(hits, 1e-9), count - hits + 1, tail(comparisons))
    return np.where(hits > 0, low, 0)


def exact_high(share: np.ndarray, count: np.ndarray, comparisons: int) -> np.ndarray:
    return 1 - exact_low(1 - share, count, comparisons)


def renumbered(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place among the codes that occur, and those codes."""
    if codes.max(initial=0) > 8 * len(codes):
        return pd.factorize(codes)
    occurs = np.bincount(codes) > 0  # Several times as fast as hashing.
    return (np.cumsum(occurs) - 1)[codes], np.flatnonzero(occurs)


def rows_per_unit(cells: np.ndarray, units: np.ndarray) -> np.ndarray:
    """For each row, how many rows of its unit lie in its cell."""
    together, _ = renumbered(cells.astype(np.int64) * (units.max() + 1) + units)
    return np.bincount(together)[together]


def effective_counts(cells: np.ndarray, size: int, units: np.ndarray | None) -> np.ndarray:
    """How many independent rows each cell is worth if a unit's rows all say the same (Kish)."""
    counts = np.bincount(cells, minlength=size).astype(float)
    if units is None:
        return counts
    return counts**2 / np.maximum(np.bincount(cells, rows_per_unit(cells, units), size), 1)


def shares(cells: np.ndarray, size: int, hits: np.ndarray, units: np.ndarray | None) -> pd.DataFrame:
    """Each cell's `rows`, their `worth` in independent ones, and its `accuracy` with the 95% interval.

    An empty cell has no accuracy.
    """
    rows, worth = np.bincount(cells, minlength=size), effective_counts(cells, size, units)
    accuracy = np.bincount(cells, hits, size) / np.where(rows, rows, np.nan)
    low, high = wilson(accuracy, worth, critical_value())
    return pd.DataFrame({"rows": rows, "accuracy": accuracy, "low": low, "high": high, "worth": worth})


def paired_differences(
    cells: np.ndarray, change: np.ndarray, units: np.ndarray, comparisons: int = 1
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's mean `change` of -1, 0 or 1, and the ends of Agresti and Min's interval for paired shares.

    The changes are summed within each unit.
    """
    rows = np.bincount(cells)
    difference = np.bincount(cells, change) / rows
    cluster, clusters = renumbered(cells.astype(np.int64) * (units.max() + 1) + units)
    cell_of = clusters // (units.max() + 1)
    count = np.bincount(cell_of)
    sums = np.bincount(cluster, change - difference[cells])
    # They add half a unit to each of the four outcomes, so that no interval is empty.
    size = rows / count
    centre = difference * count / (count + 2)
    error = np.sqrt(np.bincount(cell_of, sums**2) / size**2 + 1 + 2 * centre * difference) / (count + 2)
    reach = error * [critical_value(comparisons, each + 2) for each in count]
    return difference, np.clip(centre - reach, -1, difference), np.clip(centre + reach, difference, 1)


def sign_test(gains: np.ndarray, losses: np.ndarray, false_alarms: float) -> np.ndarray:
    """Which of many have significantly more gains than losses.

    Those with too few changes ever to be significant do not count as comparisons (Tarone 1990).
    """
    changes = gains + losses
    tests = next(n for n in itertools.count(1) if (0.5**changes <= false_alarms / n).sum() <= n)
    return special.bdtr(losses, changes, 0.5) <= false_alarms / tests
