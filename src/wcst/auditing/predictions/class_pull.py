"""A cue's effect on single classes, which the pull's mean over the classes can hide."""

from dataclasses import dataclass

import numpy as np

from wcst.auditing.predictions.coding import Coded
from wcst.auditing.predictions.intervals import critical_value, exact_high, exact_low, renumbered, wilson
from wcst.auditing.predictions.pull import pulls
from wcst.auditing.predictions.sides import AT, ELSEWHERE, Sides
from wcst.auditing.settings import Thresholds

ANY = -1
"""In place of a class: all of them."""
_TIMES, _LEAST_POINTS = 3, 0.01
_TERM = np.dtype(
    [
        *((name, np.int64) for name in ("level", "stratum", "toward")),
        *((name, float) for name in ("here", "elsewhere", "low")),
        ("harder", bool),
    ]
)


@dataclass(frozen=True)
class ClassPulls:
    counted: np.ndarray
    """A record for each mistake that is surely more frequent at a `level`, the surest shortcut first.

    The rows of a `stratum` are mistaken `toward` a class on a share `here` and a share `elsewhere`, which
    differ by at least `low`. It is `harder` if the level only makes the task harder.
    """
    likely_levels: np.ndarray
    """Those with a mistake that is surely more frequent, and would count if it stayed as it is."""
    growth_to_count: float
    """How many times as many rows that would take."""
    highs: np.ndarray
    """For each level, how large its effect on a single class could be."""


def class_pulls(sides: Sides, predicted: Coded, thresholds: Thresholds) -> ClassPulls:
    classes, wrong = len(predicted.names), sides.labels.codes != predicted.codes
    errors = sides.total(wrong)
    error_rates = np.stack([errors, errors.sum(0) - errors]) / np.maximum(sides.rows, 1)
    comparisons = int(sides.usable.sum()) * (classes - 1)
    terms = _mistakes(sides, predicted, wrong)

    counted, likely = _counting(sides, terms, comparisons * sides.cues, thresholds.shortcut)
    # The class that gains, at the same level of any cue that is held fixed.
    gaining = counted["toward"] * sides.strata_a_class + counted["stratum"] % sides.strata_a_class
    suffers = np.where(sides.usable, error_rates[AT] - error_rates[ELSEWHERE], 0)[counted["level"], gaining]
    counted["harder"] = suffers >= (counted["here"] - counted["elsewhere"]) / 2
    counted = np.append(counted, _harder_for_all(sides, wrong, error_rates, thresholds.clear))
    if classes > 2:
        counted = np.append(counted, _harder_for_one(sides, error_rates, thresholds.clear))
    surest_first = np.lexsort((-counted["low"], counted["harder"]))
    growth = _growth_to_count(sides, likely, comparisons * sides.cues, thresholds.shortcut)
    return ClassPulls(counted[surest_first], likely["level"], growth, _highs(sides, terms, comparisons))


def _records(level: np.ndarray, **fields: np.ndarray | int) -> np.ndarray:
    terms = np.zeros(len(level), _TERM)
    for name, values in {"level": level, **fields}.items():
        terms[name] = values
    return terms


def _mistakes(sides: Sides, predicted: Coded, wrong: np.ndarray) -> np.ndarray:
    """Each mistake that occurs at a level, in a stratum that has rows elsewhere too."""
    classes, strata = len(predicted.names), sides.shape[1]
    term, terms = renumbered(sides.cells[wrong] * classes + predicted.codes[wrong])
    hits = np.bincount(term, minlength=len(terms))
    level, mistake = np.divmod(terms, strata * classes)
    stratum, toward = np.divmod(mistake, classes)
    same_mistake, _ = renumbered(mistake)
    others = np.bincount(same_mistake, hits)[same_mistake] - hits
    here, elsewhere = np.stack([hits, others]) / np.maximum(sides.rows[:, level, stratum], 1)
    found = _records(level, stratum=stratum, toward=toward, here=here, elsewhere=elsewhere)
    return found[sides.usable[level, stratum]]


def _reaches(sides: Sides, terms: np.ndarray, comparisons: int) -> tuple[np.ndarray, np.ndarray]:
    """How much lower the share here may be, and how much higher that elsewhere."""
    worth = sides.worth[:, terms["level"], terms["stratum"]]
    return (
        terms["here"] - exact_low(terms["here"], worth[AT], comparisons),
        exact_high(terms["elsewhere"], worth[ELSEWHERE], comparisons) - terms["elsewhere"],
    )


def _counting(
    sides: Sides, terms: np.ndarray, comparisons: int, line: float
) -> tuple[np.ndarray, np.ndarray]:
    """The mistakes that count, and those that are likely to.

    One counts if it is surely above the line, or surely three times as frequent and a point more so. A likely
    one would count by its estimate, and is surely more than nothing.
    """
    gap = terms["here"] - terms["elsewhere"]
    terms = terms[(gap > line) | ((gap > _LEAST_POINTS) & (terms["here"] > _TIMES * terms["elsewhere"]))]
    terms["low"] = terms["here"] - terms["elsewhere"] - np.hypot(*_reaches(sides, terms, comparisons))
    # Of all such mistakes, the share that falls on the level is binomial, and gives the ratio.
    worth = sides.worth[:, terms["level"], terms["stratum"]]
    hits = np.stack([terms["here"], terms["elsewhere"]]) * worth
    share = exact_low(hits[AT] / hits.sum(0), hits.sum(0), comparisons)
    multiplied = share * worth[ELSEWHERE] > _TIMES * (1 - share) * worth[AT]
    counts = (terms["low"] > line) | (multiplied & (terms["low"] > _LEAST_POINTS))
    more_frequent = (terms["low"] > 0) | (share * worth[ELSEWHERE] > (1 - share) * worth[AT])
    return terms[counts], terms[more_frequent & ~counts]


def _growth_to_count(sides: Sides, likely: np.ndarray, comparisons: int, line: float) -> float:
    down, up = _reaches(sides, likely, comparisons)
    gap, beyond_times = likely["here"] - likely["elsewhere"], likely["here"] - _TIMES * likely["elsewhere"]
    with np.errstate(divide="ignore"):
        by_points, by_a_point = (
            np.hypot(down, up) / np.maximum(gap - each, 0) for each in (line, _LEAST_POINTS)
        )
        by_times = np.hypot(down, _TIMES * up) / np.maximum(beyond_times, 0)
    return float(np.min(np.minimum(by_points, np.maximum(by_times, by_a_point)), initial=np.inf) ** 2)


def _harder_for_one(sides: Sides, error_rates: np.ndarray, line: float) -> np.ndarray:
    """A class whose mistakes are spread over so many others that no single one counts."""
    level, stratum = np.nonzero(sides.usable & (error_rates[AT] - error_rates[ELSEWHERE] > line))
    here, elsewhere = error_rates[:, level, stratum]
    terms = _records(level, stratum=stratum, toward=ANY, here=here, elsewhere=elsewhere, harder=True)
    terms["low"] = here - elsewhere - np.hypot(*_reaches(sides, terms, int(sides.usable.sum()) * sides.cues))
    return terms[terms["low"] > line]


def _harder_for_all(sides: Sides, wrong: np.ndarray, error_rates: np.ndarray, line: float) -> np.ndarray:
    """The same for the mean over the classes, each of which may have too few rows to show it."""
    here, elsewhere = np.where(sides.usable, error_rates, 0).sum(2) / sides.terms[:, 0]
    terms = _records(
        np.arange(len(here)), stratum=ANY, toward=ANY, here=here, elsewhere=elsewhere, harder=True
    )
    if (here - elsewhere > line).any():
        found = pulls(sides, Coded(wrong.astype(np.int8), ["right", "wrong"]))
        terms["low"] = (found.estimate - found.below)[:, 1]
    return terms[terms["low"] > line]


def _highs(sides: Sides, terms: np.ndarray, comparisons: int) -> np.ndarray:
    z = critical_value(comparisons)
    _, never_seen = wilson(np.zeros(sides.shape), sides.worth[AT], z)
    highs = np.where(sides.usable, never_seen, 0).max(1)
    shares = np.stack([terms["here"], terms["elsewhere"]])
    low, high = wilson(shares, sides.worth[:, terms["level"], terms["stratum"]], z)
    reach = np.hypot(high[AT] - shares[AT], shares[ELSEWHERE] - low[ELSEWHERE])
    np.maximum.at(highs, terms["level"], shares[AT] - shares[ELSEWHERE] + reach)
    return np.minimum(highs, 1)
