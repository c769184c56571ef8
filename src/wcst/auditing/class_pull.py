"""A cue's effect on single classes, which the pull's mean over the classes can hide."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wcst.auditing.coding import Coded
from wcst.auditing.intervals import critical_value, exact_high, exact_low, renumbered, wilson
from wcst.auditing.pull import pulls
from wcst.auditing.settings import Thresholds
from wcst.auditing.sides import AT, ELSEWHERE, Sides

ANY = -1
"""In place of a class: all of them."""
_TIMES, _LEAST_POINTS = 3, 0.01


@dataclass(frozen=True)
class ClassPulls:
    counted: pd.DataFrame
    """A row for each mistake that is surely more frequent at a level, the surest first.

    Class `label` is mistaken `toward` another on a share `here` and a share `elsewhere`, which differ by at
    least `low`. It is `harder` if the level only makes the task harder.
    """
    highs: np.ndarray
    """For each level, how large its effect on a single class could be."""


def class_pulls(sides: Sides, predicted: Coded, thresholds: Thresholds) -> ClassPulls:
    classes, wrong = len(predicted.names), sides.labels.codes != predicted.codes
    errors = sides.total(wrong)
    error_rates = np.stack([errors, errors.sum(0) - errors]) / np.maximum(sides.rows, 1)
    comparisons = int(sides.usable.sum()) * (classes - 1)
    terms = _mistakes(sides, predicted, wrong)
    highs = _highs(sides, terms, comparisons)

    counted = _counting(sides, terms, comparisons * sides.cues, thresholds.shortcut)
    # The class that gains, at the same level of any cue that is held fixed.
    gaining = counted["toward"] * sides.strata_a_class + counted["stratum"] % sides.strata_a_class
    suffers = np.where(sides.usable, error_rates[AT] - error_rates[ELSEWHERE], 0)[counted["level"], gaining]
    found = [counted.assign(harder=suffers >= (counted["here"] - counted["elsewhere"]) / 2)]
    found += [_harder_for_all(sides, wrong, error_rates, thresholds)]
    if classes > 2:
        found += [_harder_for_one(sides, error_rates, thresholds)]
    table = pd.concat([each for each in found if len(each)] or found[:1], ignore_index=True)
    table["label"] = np.where(table["stratum"] == ANY, ANY, table["stratum"] // sides.strata_a_class)
    return ClassPulls(table.sort_values(["harder", "low"], ascending=[True, False], kind="stable"), highs)


def _mistakes(sides: Sides, predicted: Coded, wrong: np.ndarray) -> pd.DataFrame:
    """Each mistake that occurs at a level, in a stratum that has rows elsewhere too."""
    classes, strata = len(predicted.names), sides.shape[1]
    term, terms = renumbered(sides.cells[wrong] * classes + predicted.codes[wrong])
    hits = np.bincount(term, minlength=len(terms))
    level, mistake = np.divmod(terms, strata * classes)
    stratum, toward = np.divmod(mistake, classes)
    same_mistake, _ = renumbered(mistake)
    others = np.bincount(same_mistake, hits)[same_mistake] - hits
    here, elsewhere = np.stack([hits, others]) / np.maximum(sides.rows[:, level, stratum], 1)
    table = {"level": level, "stratum": stratum, "toward": toward, "here": here, "elsewhere": elsewhere}
    return pd.DataFrame(table)[sides.usable[level, stratum]]


def _reaches(sides: Sides, terms: pd.DataFrame, comparisons: int) -> tuple[np.ndarray, np.ndarray]:
    """How much lower the share here may be, and how much higher that elsewhere."""
    here, elsewhere = terms["here"].to_numpy(), terms["elsewhere"].to_numpy()
    worth = sides.worth[:, terms["level"], terms["stratum"]]
    return (
        here - exact_low(here, worth[AT], comparisons),
        exact_high(elsewhere, worth[ELSEWHERE], comparisons) - elsewhere,
    )


def _counting(sides: Sides, terms: pd.DataFrame, comparisons: int, line: float) -> pd.DataFrame:
    """Those surely above the line, or surely three times as frequent and a point more so."""
    terms = terms[terms["here"] - terms["elsewhere"] > min(line, _LEAST_POINTS)]
    down, up = _reaches(sides, terms, comparisons)
    low = terms["here"] - terms["elsewhere"] - np.hypot(down, up)
    multiplied = terms["here"] - _TIMES * terms["elsewhere"] > np.hypot(down, _TIMES * up)
    return terms.assign(low=low)[(low > line) | (multiplied & (low > _LEAST_POINTS))]


def _harder_for_one(sides: Sides, error_rates: np.ndarray, thresholds: Thresholds) -> pd.DataFrame:
    """A class whose mistakes are spread over so many others that no single one counts."""
    gaps = error_rates[AT] - error_rates[ELSEWHERE]
    level, stratum = np.nonzero(sides.usable & (gaps > thresholds.clear))
    here, elsewhere = error_rates[:, level, stratum]
    terms = pd.DataFrame({"level": level, "stratum": stratum, "here": here, "elsewhere": elsewhere})
    low = here - elsewhere - np.hypot(*_reaches(sides, terms, int(sides.usable.sum()) * sides.cues))
    return terms.assign(toward=ANY, low=low, harder=True)[low > thresholds.clear]


def _harder_for_all(
    sides: Sides, wrong: np.ndarray, error_rates: np.ndarray, thresholds: Thresholds
) -> pd.DataFrame:
    """The same for the mean over the classes, each of which may have too few rows to show it."""
    here, elsewhere = np.where(sides.usable, error_rates, 0).sum(2) / sides.terms[:, 0]
    terms = pd.DataFrame({"level": np.arange(len(here)), "here": here, "elsewhere": elsewhere})
    low = np.zeros(len(here))
    if (here - elsewhere > thresholds.clear).any():
        found = pulls(sides, Coded(wrong.astype(np.int8), ["right", "wrong"]))
        low = (found.estimate - found.below)[:, 1]
    return terms.assign(stratum=ANY, toward=ANY, low=low, harder=True)[low > thresholds.clear]


def _highs(sides: Sides, terms: pd.DataFrame, comparisons: int) -> np.ndarray:
    z = critical_value(comparisons)
    _, never_seen = wilson(np.zeros(sides.shape), sides.worth[AT], z)
    highs = np.where(sides.usable, never_seen, 0).max(1)
    shares = terms[["here", "elsewhere"]].to_numpy().T
    low, high = wilson(shares, sides.worth[:, terms["level"], terms["stratum"]], z)
    reach = np.hypot(high[AT] - shares[AT], shares[ELSEWHERE] - low[ELSEWHERE])
    np.maximum.at(highs, terms["level"].to_numpy(), shares[AT] - shares[ELSEWHERE] + reach)
    return np.minimum(highs, 1)
