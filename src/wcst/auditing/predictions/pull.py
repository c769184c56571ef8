"""A cue's pull: how far its level moves the prediction while the true class stays the same."""

import numpy as np
from scipy import sparse

from wcst.auditing.predictions.coding import Coded
from wcst.auditing.predictions.intervals import renumbered, wilson
from wcst.auditing.predictions.sides import AT, ELSEWHERE, Effects, Sides, summing

SHORTCUT, WEAKNESS, UNDECIDED, CLEAR = VERDICTS = "shortcut", "weakness", "undecided", "clear"
_NUMBERS_AT_ONCE = 500_000


def pulls(sides: Sides, predicted: Coded) -> Effects:
    """The mean, over the strata with rows both at a and elsewhere, of P(c | a) − P(c | not a).

    The terms' own intervals are added in quadrature (Newcombe 1998).
    """
    (levels, strata), classes = sides.shape, len(predicted.names)
    # Only the pairs of stratum and prediction that occur are counted, so thousands of classes cost little.
    pair, pairs = renumbered(sides.strata * classes + predicted.codes)
    stratum_of, class_of = np.divmod(pairs, classes)
    to_class = summing(class_of, classes).T
    hits, all_hits = _counts(sides.cue.codes, pair, (levels, len(pairs))), np.bincount(pair)
    z = sides.critical_values(classes)

    sums = np.zeros((3, levels, classes))
    step = max(_NUMBERS_AT_ONCE // max(len(pairs), strata), 1)
    for part in (slice(start, start + step) for start in range(0, levels, step)):
        at, worth, usable = hits[part].toarray(), sides.worth[:, part], sides.usable[part]
        share = np.stack([at, all_hits - at]) / np.maximum(sides.rows[:, part][..., stratum_of], 1)
        never = np.where(usable, _terms(np.zeros_like(worth), worth, *z), 0)
        seen = np.where(usable[:, stratum_of], _terms(share, worth[..., stratum_of], *z), 0)
        sums[:, part] = [more @ to_class for more in seen - never[..., stratum_of]]
        sums[:, part] += never.sum(2, keepdims=True)
    below, above = np.sqrt(np.maximum(sums[1:], 0)) / sides.terms
    if sides.units_tie_strata:
        spread = sides.spread_between_units(summing(predicted.codes, classes).T)
        below, above = np.maximum(below, z[0] * spread), np.maximum(above, z[1] * spread)
    return Effects((sums[0] / sides.terms).round(12) + 0.0, below, above)


def _counts(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    places, cells = renumbered(rows.astype(np.int64) * shape[1] + columns)
    return sparse.csr_array((np.bincount(places).astype(float), np.divmod(cells, shape[1])), shape)


def _terms(share: np.ndarray, worth: np.ndarray, z_low: float, z_high: float) -> np.ndarray:
    """The difference of the two sides' shares, and the squares of how far it may be too high and too low."""
    down, up = _squared_reach(share, worth, z_low)
    too_high = down[AT] + up[ELSEWHERE]
    down, up = _squared_reach(share, worth, z_high)
    return np.stack([share[AT] - share[ELSEWHERE], too_high, up[AT] + down[ELSEWHERE]])


def _squared_reach(share: np.ndarray, worth: np.ndarray, z: float) -> tuple[np.ndarray, np.ndarray]:
    low, high = wilson(share, worth, z)
    # Wilson's reach is too short to be added up over many strata of a few rows each. The variance is not.
    least = z**2 * np.where(worth >= 2, share * (1 - share) / np.maximum(worth - 1, 1), 1 / 4)
    return np.maximum((share - low) ** 2, least), np.maximum((high - share) ** 2, least)
