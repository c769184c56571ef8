"""Mutual information by k nearest neighbours (Ross 2014; Kraskov et al. 2004), by sorting where it can."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.special import digamma, ndtr, polygamma

K = 5
MAX_PLANE_POINTS = 30_000

_FAR = 2**61  # Positions lie between 0 and this.
_TERM_VARIANCE = polygamma(1, np.arange(1, K + 1))


@dataclass(frozen=True)
class Evidence:
    """Nats summed over rows, and a bound on that sum's variance under independence, where its mean is 0."""

    nats: float = 0.0
    variance: float = 0.0

    def __add__(self, other: "Evidence") -> "Evidence":
        return Evidence(self.nats + other.nats, self.variance + other.variance)

    @property
    def p(self) -> float:
        if self.nats <= 0 or self.variance <= 0:
            return 1.0
        # For a class of two or three rows the tail is exponential, and far longer than the normal one.
        return float(max(ndtr(-self.nats / np.sqrt(self.variance)), np.exp(-self.nats / 2)))


class Line:
    """Some rows of a continuous factor in rising order, no two at one position.

    Positions are integers, so that distances compare exactly. Tied rows are spread a tiny way in a seeded
    random order, which adds no information about anything else.
    """

    def __init__(self, rows: np.ndarray, ranks: np.ndarray, values: np.ndarray) -> None:
        """`values[ranks[i]]` is the value of `rows[i]`, and `values` rises."""
        order = np.argsort(ranks)
        self.rows, self.ranks = rows[order], ranks[order]
        random = np.random.default_rng(0)
        self.positions = np.cumsum(random.integers(1, 2**16, len(rows)))
        x = values[self.ranks]
        if len(x) and x[-1] > x[0]:
            x = x / max(-x[0], x[-1])
            self.positions += ((x - x[0]) / (x[-1] - x[0]) * 2**60).astype(np.int64)
        tied = (np.diff(self.ranks) == 0).any()
        self._shuffle = np.argsort(self.ranks + random.random(len(rows)) / 2) if tied else None

    def along(self, codes: np.ndarray) -> np.ndarray:
        """Another column's codes in this order, the same however the table's rows were ordered."""
        codes = codes[self.rows]
        if self._shuffle is None:
            return codes
        keys = np.sort(self.ranks.astype(np.int64) << 32 | codes)
        return (keys & 0xFFFFFFFF)[self._shuffle]


def ross(line: Line, codes: np.ndarray) -> Evidence:
    """Σ ψ(N) − ψ(N_class) + ψ(k) − ψ(m): m rows are as near as the k-th neighbour of a row's own class."""
    codes = line.along(codes)
    sizes = np.bincount(codes)
    paired = sizes[codes] > 1  # A class of one has no neighbour, and so says nothing.
    x, codes, sizes = line.positions[paired], codes[paired], sizes[sizes > 1]
    if len(sizes) < 2:
        return Evidence()
    return _evidence(_crowding(x[_by_class(codes)], sizes, x), sizes)


def ross_classwise(line: Line, codes: np.ndarray, classes: int) -> Iterator[Evidence]:
    """`ross` for each class against the rest."""
    codes, x = line.along(codes), line.positions
    for members in np.split(_by_class(codes), np.cumsum(np.bincount(codes, minlength=classes))[:-1]):
        sizes = np.array([len(members), len(x) - len(members)])
        if sizes.min() < 2:
            yield Evidence()
            continue
        # Rows of the rest that are far from every member have m = k. Skipping them makes rare classes cheap.
        near = np.zeros(len(x), dtype=bool)
        for step in range(-2 * K, 2 * K + 1):
            near.put(members + step, True, mode="clip")
        around = x[near]
        near[members] = False
        rest = x[near]
        crowding = _crowding(x[members], sizes[:1], x) + _crowding(rest, np.array([len(rest)]), around)
        yield _evidence(crowding, sizes)


def kraskov(first: np.ndarray, second: np.ndarray) -> Evidence:
    """Σ ψ(N) + ψ(k) − ψ(n_x + 1) − ψ(n_y + 1), from two columns of ranks."""
    rows = len(first)
    if rows <= K:
        return Evidence()
    random = np.random.default_rng(0)
    keys = np.sort(first.astype(np.int64) << 32 | second)
    if rows > MAX_PLANE_POINTS:
        keys = keys[random.choice(rows, MAX_PLANE_POINTS, replace=False)]
    n = len(keys)
    # Uniform margins keep an outlier or a unit from setting the scale of either axis.
    axes = np.cumsum(random.integers(1, 2**30, (2, n)), axis=1).astype(float)
    points = np.empty((n, 2))
    for side, ranks in enumerate((keys >> 32, keys & 0xFFFFFFFF)):
        points[np.argsort(ranks + random.random(n) / 2), side] = axes[side]
    tree = KDTree(points, balanced_tree=False)
    points = points[tree.indices]
    radius = tree.query(points, k=[K + 1], p=np.inf)[0][:, 0]
    crowding = sum(digamma(_within(axes[side], points[:, side], radius)).mean() for side in (0, 1))
    return Evidence(rows * (digamma(n) + digamma(K) - crowding), 3 * _TERM_VARIANCE[-1] * rows**2 / n)


def _by_class(codes: np.ndarray) -> np.ndarray:
    # NumPy sorts narrow integers in linear time.
    return np.argsort(codes.astype(np.min_scalar_type(codes.max(initial=0))), kind="stable")


def _evidence(crowding: float, sizes: np.ndarray) -> Evidence:
    rows = sizes.sum()
    variance = sizes @ (_TERM_VARIANCE[np.minimum(sizes - 1, K) - 1] * (1 - sizes / rows))
    # Tripled, since neighbours' terms are correlated and their sum has a long tail.
    return Evidence(float(crowding + sizes @ (digamma(rows) - digamma(sizes))), float(3 * variance))


def _crowding(own: np.ndarray, sizes: np.ndarray, everyone: np.ndarray) -> float:
    """Σ ψ(k) − ψ(m) over `own`, which holds one class after another, each in rising order."""
    # K far-off places between classes keep a window from reaching into the next one.
    places = np.arange(len(own)) + np.repeat(K * np.arange(len(sizes)), sizes)
    width = places[-1] + 1
    padded = np.full(width + 2 * K, -_FAR)
    padded[places + K] = own
    centre, radius = padded[K:-K], np.full(width, _FAR)
    for left in range(K + 1):
        below, above = padded[left : left + width], padded[left + K : left + K + width]
        np.minimum(radius, np.maximum(np.abs(centre - below), np.abs(above - centre)), out=radius)
    radius = radius[places]
    if sizes.min() <= K:  # Such a class has fewer than K neighbours: take its farthest.
        ends = np.cumsum(sizes)
        lowest, highest = np.repeat(own[ends - sizes], sizes), np.repeat(own[ends - 1], sizes)
        radius = np.minimum(radius, np.maximum(own - lowest, highest - own))
    crowds = np.bincount(_within(everyone, own, radius))
    seen = np.flatnonzero(crowds)
    return float(sizes @ digamma(np.minimum(sizes - 1, K)) - crowds[seen] @ digamma(seen))


def _within(rising: np.ndarray, centres: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """How many points are nearer to each centre than its radius, itself among them."""
    return np.searchsorted(rising, centres + radius) - np.searchsorted(rising, centres - radius, "right")
