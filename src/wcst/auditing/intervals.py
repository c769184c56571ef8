"""Intervals for shares, where the rows of one unit (a patient) count as one."""

import numpy as np
import pandas as pd
from scipy import special

ALPHA = 0.05


def critical_value(comparisons: int = 1, units: int | None = None) -> float:
    """For 95% intervals that hold for all the comparisons together (Bonferroni)."""
    tail = ALPHA / 2 / comparisons
    return float(-special.ndtri(tail) if units is None else -special.stdtrit(max(units - 1, 1), tail))


def wilson(share: np.ndarray, count: np.ndarray, z: float) -> tuple[np.ndarray, np.ndarray]:
    centre = (count * share + z**2 / 2) / (count + z**2)
    half = z * np.sqrt(count * share * (1 - share) + z**2 / 4) / (count + z**2)
    return np.clip(centre - half, 0, share), np.clip(centre + half, share, 1)


def company(cells: np.ndarray, units: np.ndarray) -> np.ndarray:
    """For each row, how many rows of its unit lie in its cell."""
    together = pd.factorize(cells.astype(np.int64) * (units.max() + 1) + units)[0]
    return np.bincount(together)[together]


def effective_counts(cells: np.ndarray, size: int, units: np.ndarray | None) -> np.ndarray:
    """How many independent rows each cell is worth if a unit's rows all say the same (Kish)."""
    counts = np.bincount(cells, minlength=size).astype(float)
    if units is None:
        return counts
    return counts**2 / np.maximum(np.bincount(cells, company(cells, units), size), 1)


def shares(cells: np.ndarray, size: int, hits: np.ndarray, units: np.ndarray | None) -> pd.DataFrame:
    """Each cell's `rows`, and its `accuracy` with the 95% interval. An empty cell has neither."""
    rows = np.bincount(cells, minlength=size)
    accuracy = np.bincount(cells, hits, size) / np.where(rows, rows, np.nan)
    low, high = wilson(accuracy, effective_counts(cells, size, units), critical_value())
    return pd.DataFrame({"rows": rows, "accuracy": accuracy, "low": low, "high": high})
