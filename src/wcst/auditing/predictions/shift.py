"""What a model's scores show without a threshold: its AUC, and how far a cue shifts them."""

from dataclasses import dataclass

import numpy as np

from wcst.auditing.predictions.coding import Coded
from wcst.auditing.predictions.intervals import critical_value, effective_counts, wilson
from wcst.auditing.predictions.sides import Effects, Sides


@dataclass(frozen=True)
class Ranks:
    """The scores, ranked once for all cues."""

    within_class: np.ndarray
    """Rows × scores: twice a score's rank among the rows of the same true class, as a share of them."""
    auc: float | None
    """With more than two classes, the mean of each against the rest. None if only one class occurs."""

    @classmethod
    def of(cls, scores: np.ndarray, labels: Coded) -> "Ranks":
        """`scores` has a column a class or, for two classes, only the second's."""
        sizes = np.bincount(labels.codes, minlength=len(labels.names))
        codes = labels.codes.astype(np.min_scalar_type(len(sizes)))  # Small integers sort fastest.
        before, size = np.repeat(np.cumsum(sizes) - sizes, sizes), np.repeat(sizes, sizes)
        within_class, aucs = np.empty(scores.shape, np.float32, order="F"), []
        for column in range(scores.shape[1]):
            values = np.ascontiguousarray(scores[:, column])
            order = np.argsort(values)
            ranks, own = _midranks(values[order]), 1 if scores.shape[1] == 1 else column
            ordered_codes = codes[order]
            if 0 < sizes[own] < len(codes):
                aucs.append(_auc(ranks, ordered_codes == own))
            by_class = np.argsort(ordered_codes, kind="stable")
            apart = ranks[by_class] + before * float(len(codes))  # So that no tie spans two classes.
            within_class[order[by_class], column] = 2 * (_midranks(apart) - before) / size
        return cls(within_class, float(np.mean(aucs)) if aucs else None)


def auc(values: np.ndarray, positive: np.ndarray) -> float:
    """How often a positive row has a higher value than another, with ties as a half."""
    order = np.argsort(values)
    return _auc(_midranks(values[order]), positive[order])


def _auc(ranks: np.ndarray, positive: np.ndarray) -> float:
    return float(0.5 + (ranks[positive].mean() - ranks[~positive].mean()) / len(ranks))


def _midranks(ascending: np.ndarray) -> np.ndarray:
    starts = np.flatnonzero(np.append(True, ascending[1:] != ascending[:-1]))
    ties = np.diff(starts, append=len(ascending))
    return np.repeat(starts + ties / 2, ties)


def auc_interval(value: float, labels: Coded, units: np.ndarray | None) -> tuple[float, float]:
    """For two classes: Wilson's, with the count that gives the AUC's variance where scores tell nothing."""
    first, second = effective_counts(labels.codes, 2, units)
    low, high = wilson(np.array(value), 3 * first * second / (first + second + 1), critical_value())
    return float(low), float(high)


def shifts(sides: Sides, ranks: Ranks) -> Effects:
    """The pull, with 2·AUC − 1 of the score for c between a and the rest in place of the shares' difference.

    That is the difference of the two sides' mean ranks. A level at which the model is merely less sure raises
    the score of every wrong class, so what a level does to all scores alike is taken off.
    """
    estimate = np.stack([_terms(sides, column).sum(1) for column in ranks.within_class.T], 1) / sides.terms
    error = np.sqrt(_variances(sides).sum(1, keepdims=True)) / sides.terms
    if sides.units_tie_strata:
        error = np.maximum(error, sides.spread_between_units(ranks.within_class))
    if estimate.shape[1] == 1:
        estimate = np.hstack([-estimate, estimate])
    estimate = np.clip(estimate - estimate.mean(1, keepdims=True), -1, 1).round(6) + 0.0
    error = np.broadcast_to(error, estimate.shape)
    z_low, z_high = sides.critical_values(estimate.shape[1])
    return Effects(estimate, z_low * error, z_high * error)


def class_shift(sides: Sides, ranks: Ranks, line: float) -> tuple[int, int, int, float] | None:
    """With two classes, the surest shift in one class alone: its level, true class, direction and size.

    It counts if it is surely so large that the mean of the two would reach the line. That mean is as unsure
    as the rarer class, and so can miss a tag that raises only the scores of the healthy. It does not count
    if the other class moves the opposite way by half as much: there the model is only less sure.
    """
    if ranks.within_class.shape[1] > 1:
        return None
    terms = _terms(sides, ranks.within_class[:, 0])
    others = np.roll(terms, sides.strata_a_class, axis=1)
    z = critical_value(int(sides.usable.sum()) * sides.cues)
    lows = np.where(others * terms > -(terms**2) / 2, np.abs(terms) - z * np.sqrt(_variances(sides)), 0)
    rise_first = 1e-6 * (terms > 0)  # With two levels, one's rise is the other's fall.
    level, stratum = np.unravel_index(np.argmax(lows + rise_first), lows.shape)
    if lows[level, stratum] <= 2 * line:
        return None
    term = float(terms[level, stratum])
    return int(level), int(stratum) // sides.strata_a_class, int(term > 0), abs(term)


def _terms(sides: Sides, ranks: np.ndarray) -> np.ndarray:
    """2·AUC − 1 for each level and stratum, or 0 where one side is empty."""
    sums, (at, elsewhere) = sides.total(ranks), np.maximum(sides.rows, 1)
    return np.where(sides.usable, sums / at - (sums.sum(0) - sums) / elsewhere, 0)


def _variances(sides: Sides) -> np.ndarray:
    """Of those terms, where the level has no effect (Mann and Whitney)."""
    at, elsewhere = np.maximum(sides.worth, 1)
    return np.where(sides.usable, (at + elsewhere + 1) / (3 * at * elsewhere), 0)
