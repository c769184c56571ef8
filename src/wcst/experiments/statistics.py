"""What the summaries share: their leading columns, spreads, intervals and rank correlations."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from wcst.experiments.points import swept_keys

SUBJECT = ["dataset", "cue_set", "architecture"]


def groups(table: pd.DataFrame, *columns: str) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """The rows of each subject, point of a sweep and value of `columns`, with those labels, in order."""
    names = [*SUBJECT, *swept_keys(table), *columns]
    for values, rows in table.groupby(names, sort=False):
        yield dict(zip(names, values, strict=True)), rows


def spread(name: str, values: pd.Series) -> dict[str, float]:
    """The mean, and the sample standard deviation, which is missing for one value."""
    return {name: values.mean(), f"{name}_sd": values.std()}


def t_interval(
    values: Sequence[float], runs: int | None = None, least_spread: float = 0
) -> tuple[float, float]:
    """The mean's 95% interval, or the one that `runs` values with this mean and spread would give."""
    numbers, runs = np.asarray(values, float), runs or len(values)
    if len(numbers) < 2 or not np.isfinite(numbers).all():
        return math.nan, math.nan
    half = stdtrit(runs - 1, 0.975) * max(numbers.std(ddof=1), least_spread) / math.sqrt(runs)
    return numbers.mean() - half, numbers.mean() + half


def accuracies(rows: pd.DataFrame, by: str) -> pd.DataFrame:
    """Mean accuracies with a row for each value of `by`, sorted, and a column for each measure."""
    wide = rows.groupby([by, "measure"])["accuracy"].mean().unstack()
    return wide[rows["measure"].unique()]


def rank_correlation(first: Sequence[float], second: Sequence[float]) -> float:
    """Spearman's, with ties at their mean rank. It is missing where one side is constant."""
    from scipy.stats import spearmanr  # Slow to import, and most summaries do without.

    sides = np.round(first, 9), np.round(second, 9)  # Means that differ only by rounding are ties.
    if any(pd.Series(side).nunique() < 2 for side in sides):
        return math.nan
    return round(float(spearmanr(*sides).statistic), 12)
