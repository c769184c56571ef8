"""The controls that a measurement must pass before it decides anything. None asks which cue comes first.

Each function gives what failed, in words, or nothing. Summaries keep that in the column `failed_control`.
"""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd

from wcst.experiments.statistics import SUBJECT, t_interval

LEARNED = 2 / 3
"""A model has learned its task if it beats this on unseen pictures. Missing one class of three does not."""
UNCONVERGED = "a solution has not converged"
UNBOUNDED = "the loss does not stay bounded"
_ROUNDING = 1e-9


def joined(faults: Iterable[object]) -> str:
    """Each fault once. An empty cell of a table that was read back is NaN."""
    texts = (text for fault in faults if isinstance(fault, str) for text in fault.split("; "))
    return "; ".join(dict.fromkeys(filter(None, texts)))


def failed(summary: pd.DataFrame) -> str:
    return joined(summary.get("failed_control", ()))


def of_models(rows: pd.DataFrame) -> str:
    """For models trained on the diagonal, whose task is its held-out pictures."""
    weak = (rows.loc[rows["measure"] == "diagonal", "accuracy"] < LEARNED + _ROUNDING).any()
    return "a model has not learned its task" if weak else ""


def of_solutions(rows: pd.DataFrame) -> str:
    """For the rows of any measurement that rests on solutions."""
    if not rows["converged"].all():
        return UNCONVERGED
    weak = np.any(rows.get("own_accuracy", 1) < LEARNED + _ROUNDING)
    return "a solution does not generalise" if weak else ""


def with_grid_control(summary: pd.DataFrame, column: str, by: str) -> pd.DataFrame:
    """Marks each `by` whose mean on the `other_grid` differs by more than the width of its interval.

    That is the interval over repeats or, where it is wider, a repeat's `own_interval`. With neither, as in a
    single repeat of a basin, there is nothing to compare with. Both columns are dropped.
    """
    summary = summary.copy()
    for _, rows in summary.groupby([*SUBJECT, by]):
        start, end = t_interval(rows[column].tolist())
        width = np.fmax(end - start, rows["own_interval"].mean() if "own_interval" in rows else math.nan)
        if abs((rows[column] - rows["other_grid"]).mean()) > width + _ROUNDING:
            faults = [joined([fault, "the grid is too coarse"]) for fault in rows["failed_control"]]
            summary.loc[rows.index, "failed_control"] = faults
    return summary.drop(columns=["other_grid", "own_interval"], errors="ignore")


def every_second(sweep: pd.DataFrame) -> pd.DataFrame:
    """A grid half as fine, with both of its ends."""
    return sweep.iloc[sorted({*range(0, len(sweep), 2), len(sweep) - 1})]
