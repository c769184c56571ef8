"""Slices: pictures of one class that look alike and that the model gets wrong (Jain et al. 2022)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd

from wcst.auditing.predictions.intervals import shares
from wcst.auditing.settings import SliceSettings

_FEWEST = 10  # Mistakes, and right answers, in a class that is searched.
_MOST_FITTED = 4000
_ROWS_AT_ONCE = 2000
_FALSE_ALARMS = 0.01

Views = Sequence[Any]
"""The parts of an embedding: arrays with a row a picture, which may lie on disk."""


@dataclass(frozen=True)
class Components:
    """Each view's first principal components, at unit variance."""

    means: list[np.ndarray]
    axes: list[np.ndarray]

    @classmethod
    def fit(cls, views: Views, rows: np.ndarray, count: int, seed: int) -> "Components":
        sample = np.sort(np.random.default_rng(seed).permutation(rows)[:_MOST_FITTED])
        means, axes = [], []
        for view in views:
            values = np.asarray(view[sample], np.float32)
            means.append(values.mean(0))
            _, sizes, directions = randomized_svd(
                values - means[-1], -(-count // len(views)), random_state=seed
            )
            kept = sizes > max(1e-4 * sizes[0], 1e-3)
            axes.append(directions[kept].T * np.sqrt(len(sample)) / sizes[kept])
        return cls(means, axes)

    def of(self, views: Views, rows: np.ndarray) -> np.ndarray:
        """`rows` ascend."""
        parts = list(zip(views, self.means, self.axes, strict=True))
        chunks = np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)
        return np.vstack(
            [np.hstack([(view[chunk] - mean) @ axes for view, mean, axes in parts]) for chunk in chunks]
        )


@dataclass(frozen=True)
class Slice:
    label: int
    ranked: np.ndarray
    """All the class's rows, from the slice's heart to the opposite end. The first `rows` are the slice."""
    rows: int
    accuracy: float
    low: float
    high: float
    rest_accuracy: float
    evidence: float
    """How many standard errors its accuracy lies under that of the rest of its class."""
    components: Components
    classifier: LogisticRegression

    def holds(self, views: Views, rows: np.ndarray) -> np.ndarray:
        """Which of other pictures of the class fall into it."""
        return self.classifier.predict(self.components.of(views, rows))


def find_slices(
    views: Views,
    labels: np.ndarray,
    wrong: np.ndarray,
    searched: np.ndarray,
    units: np.ndarray | None = None,
    settings: SliceSettings | None = None,
) -> list[Slice]:
    """At most one slice a class among the rows marked `searched`, the strongest first.

    A picture is placed by a classifier that saw neither it nor its unit, so its mistake cannot put it there.
    """
    settings = settings or SliceSettings()
    units = np.arange(len(labels)) if units is None else units
    classes = (np.flatnonzero(searched & (labels == label)) for label in np.unique(labels[searched]))
    tried = [rows for rows in classes if _FEWEST <= wrong[rows].sum() <= len(rows) - _FEWEST]
    found = (_search(views, int(labels[rows[0]]), rows, wrong[rows], units[rows], settings) for rows in tried)
    needed = -special.ndtri(_FALSE_ALARMS / max(len(tried), 1))
    return sorted(
        (each for each in found if each and each.evidence > needed), key=lambda each: -each.evidence
    )


def _search(
    views: Views, label: int, rows: np.ndarray, wrong: np.ndarray, units: np.ndarray, settings: SliceSettings
) -> Slice | None:
    components = Components.fit(views, rows, settings.components, settings.seed)
    places = components.of(views, rows)
    distinct, units = np.unique(units, return_inverse=True)
    fold = np.random.default_rng(settings.seed).permutation(len(distinct))[units] % settings.folds
    scores = np.zeros(len(rows))
    for held in (fold == number for number in np.unique(fold)):
        if not places.size or len(np.unique(wrong[~held])) < 2:
            return None
        scores[held] = _classifier(places[~held], wrong[~held]).decision_function(places[held])
    inside = (scores > 0).astype(int)
    if inside.min() == inside.max():
        return None
    sides = shares(inside, 2, ~wrong, units)
    rest, own = sides.itertuples()
    worth = sides["worth"].to_numpy()
    error = np.sqrt(wrong.var() * (1 / worth).sum())
    evidence = (rest.accuracy - own.accuracy - (1 / worth).sum() / 2) / error  # With Yates's correction.
    ranked = rows[np.argsort(-scores, kind="stable")]
    accuracies = own.accuracy, own.low, own.high, rest.accuracy
    return Slice(label, ranked, own.rows, *accuracies, evidence, components, _classifier(places, wrong))


def _classifier(places: np.ndarray, wrong: np.ndarray) -> LogisticRegression:
    return LogisticRegression(C=0.1, class_weight="balanced").fit(places, wrong)
