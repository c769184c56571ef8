"""The scores of one factor against another: `mi`, `nmi`, `adjusted`, and how likely chance makes them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wcst.balance.counts import Counted, Margin, count, count_classwise
from wcst.balance.factor import Factor
from wcst.balance.neighbours import Evidence, Line, kraskov, ross, ross_classwise


class Score(NamedTuple):
    mi: float
    nmi: float
    adjusted: float
    p: float


def score(first: Factor, second: Factor) -> Score:
    """By the chain rule: what the levels tell, plus what the order tells among the rows that have one."""
    counted, evidence = count(first.levels, second.levels), Evidence()
    if first.line is not None:
        evidence += ross(first.line, second.levels.codes)
    if second.line is not None:
        evidence += ross(second.line, first.levels.codes)
    if first.line is not None and second.line is not None:
        x, y = _ranks(first.line, counted.rows), _ranks(second.line, counted.rows)
        both = (x >= 0) & (y >= 0)
        evidence += kraskov(x[both], y[both])
    binned = counted if first.line is None and second.line is None else count(first.bins, second.bins)
    mean_entropy = (first.bins.margin.entropy + second.bins.margin.entropy) / 2
    return combine(counted, mean_entropy, evidence, binned, min(_most(first), _most(second)))


def score_classwise(label: Factor, factor: Factor) -> Iterator[Score]:
    """`score` for each class against the rest."""
    counted = binned = count_classwise(label.levels, factor.levels)
    evidence = [Evidence()] * len(counted)
    if factor.line is not None:
        binned = count_classwise(label.levels, factor.bins)
        evidence = list(ross_classwise(factor.line, label.levels.codes, len(counted)))
    for i, size in enumerate(label.levels.margin.counts):
        entropy = Margin(np.array([size, counted[i].rows - size])).entropy
        yield combine(counted[i], (entropy + factor.bins.margin.entropy) / 2, evidence[i], binned[i], entropy)


def combine(counted: Counted, mean_entropy: float, evidence: Evidence, binned: Counted, most: float) -> Score:
    """nmi = mi / mean entropy, and adjusted = (mi − E) / (mean entropy − E)."""
    mi = min(max(counted.mi + evidence.nats / counted.rows, 0.0), most)
    # Bins see a faint smooth trend sooner than neighbours do; neighbours see what is finer than a bin.
    p = min(binned.p, evidence.p) * (2 if evidence.variance else 1)
    adjusted = _share(mi - counted.chance, mean_entropy - counted.chance)
    return Score(round(float(mi), 12) + 0.0, _share(mi, mean_entropy), adjusted, p if adjusted else 1.0)


def _share(part: float, whole: float) -> float:
    # Rounding lets a copy score exactly 1, and a full factorial exactly 0.
    return round(float(min(part / whole, 1.0)), 12) if min(part, whole) > 1e-11 else 0.0


def _most(factor: Factor) -> float:
    """Nothing can tell more about a discrete factor than its entropy."""
    return factor.levels.margin.entropy if factor.line is None else np.inf


def _ranks(line: Line, rows: int) -> np.ndarray:
    ranks = np.full(rows, -1, dtype=np.int32)
    ranks[line.rows] = line.ranks
    return ranks
