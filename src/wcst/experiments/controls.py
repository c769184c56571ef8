"""The controls that a measurement must pass before it counts. None asks which cue comes first.

What fails stays in the long tables, marked, and is left out of means and verdicts. A summary says why in its
column `failed_control`.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wcst.experiments.points import swept_keys
from wcst.experiments.statistics import SUBJECT, t_interval

GENERALISES = 2 / 3
"""The accuracy on unseen pictures to beat. A model that misses one class of three does not."""
UNLEARNED = "a model has not learned its task"
UNCONVERGED = "a solution has not converged"
UNBOUNDED = "the loss does not stay bounded"
_MOST_FAILED = 1 / 5
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Tally:
    """How many of some runs failed a control, and why."""

    failed: int
    total: int
    faults: str = ""

    @property
    def decides(self) -> bool:
        """Where many fail, those that are left may be a biased sample."""
        return self.failed <= _MOST_FAILED * self.total + _ROUNDING

    @property
    def obstacle(self) -> str:
        return "" if self.decides else self.faults


def joined(faults: Iterable[object]) -> str:
    """Each fault once. An empty cell of a table that was read back is NaN."""
    texts = (text for fault in faults if isinstance(fault, str) for text in fault.split("; "))
    return "; ".join(dict.fromkeys(filter(None, texts)))


def has_passed(summary: pd.DataFrame) -> pd.Series:
    """For each row of a summary."""
    faults = summary.get("failed_control", pd.Series("", summary.index))
    return faults.isna() | faults.eq("")


def passed(summary: pd.DataFrame) -> pd.DataFrame:
    """The rows that count. If none does, all are returned, so that there is something to show."""
    return summary[has_passed(summary)] if has_passed(summary).any() else summary


def tally(summary: pd.DataFrame) -> Tally:
    """Of a summary with a row for each run."""
    return Tally(int((~has_passed(summary)).sum()), len(summary), joined(summary.get("failed_control", ())))


def has_learned(runs: pd.DataFrame) -> pd.Series:
    """For each row of a long table of preference runs, whether its run has learned its task.

    The training error of a model that came trained, or of an earlier release's run, is not known. Such a
    model is judged by its accuracy on the diagonal test cells.
    """
    learned = runs.get("learned", pd.Series(math.nan, runs.index))
    if learned.notna().all():
        return learned.astype(bool)
    diagonal = runs["accuracy"].where(runs.get("measure", pd.Series("", runs.index)) == "diagonal")
    best = diagonal.groupby(_columns(runs, "seed"), dropna=False).transform("max")
    return (
        learned.astype(object)
        .where(learned.notna(), best.isna() | (best > GENERALISES + _ROUNDING))
        .astype(bool)
    )


def learned_runs(runs: pd.DataFrame) -> pd.DataFrame:
    """The rows that count. A model none of whose runs has learned keeps all, to have something to show."""
    learned = has_learned(runs)
    models = _columns(runs) or [pd.Series(0, runs.index)]
    return runs[learned | ~learned.groupby(models, dropna=False).transform("any")]


def tally_runs(runs: pd.DataFrame) -> Tally:
    """Of a long table of preference runs."""
    learned = has_learned(runs).groupby(_columns(runs, "seed"), dropna=False).all()
    return Tally(int((~learned).sum()), len(learned), "" if learned.all() else UNLEARNED)


def about_runs(runs: pd.DataFrame) -> dict[str, object]:
    """A summary's columns for one model: the `seeds` behind its means, and how many have `failed`."""
    found = tally_runs(runs)
    return {
        "seeds": learned_runs(runs)["seed"].nunique(),
        "failed": found.failed,
        "failed_control": found.obstacle,
    }


def _columns(runs: pd.DataFrame, *more: str) -> list[pd.Series]:
    return [runs[name] for name in (*SUBJECT, *swept_keys(runs), *more) if name in runs]


def of_solutions(rows: pd.DataFrame) -> str:
    """For the rows of any measurement that rests on solutions."""
    if not rows["converged"].all():
        return UNCONVERGED
    weak = np.any(rows.get("own_accuracy", 1) < GENERALISES + _ROUNDING)
    return "a solution does not generalise" if weak else ""


def with_grid_control(summary: pd.DataFrame, column: str, by: str) -> pd.DataFrame:
    """Marks each `by` whose mean on the `other_grid` differs by more than the width of its interval.

    That is the interval over repeats or, where it is wider, a repeat's `own_interval`. With neither, as in a
    single repeat of a path, there is nothing to compare with. Both columns are dropped.
    """
    summary = summary.copy()
    for _, rows in summary[has_passed(summary)].groupby([*SUBJECT, by]):
        start, end = t_interval(rows[column].tolist())
        width = np.fmax(end - start, rows["own_interval"].mean() if "own_interval" in rows else math.nan)
        if abs((rows[column] - rows["other_grid"]).mean()) > width + _ROUNDING:
            summary.loc[rows.index, "failed_control"] = "the grid is too coarse"
    return summary.drop(columns=["other_grid", "own_interval"], errors="ignore")


def every_second(sweep: pd.DataFrame) -> pd.DataFrame:
    """A grid half as fine, with both of its ends."""
    return sweep.iloc[sorted({*range(0, len(sweep), 2), len(sweep) - 1})]
