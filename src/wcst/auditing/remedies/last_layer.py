"""Refitting the last layer with the groups weighted equally: DFR (Kirichenko et al. 2022)."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from wcst.auditing.model.batches import Batch, run_prepared
from wcst.auditing.model.classifier import Classifier
from wcst.auditing.remedies.choice import merit
from wcst.auditing.remedies.targets import CHOOSE, FIT, evenly
from wcst.auditing.remedies.workshop import Drawn, Workshop

_PENALTIES = (1.0, 0.1, 0.01, 0.001)
_MOST_REFITTED = 20_000
Examples = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Features, classes and weights."""


def refit(model: Classifier, shop: Workshop) -> None:
    """The features of rows that the model has learned by heart mislead, so it is also tried without those."""
    fit, choose = shop.of_role(FIT), shop.of_role(CHOOSE)
    unseen, candidates = fit[~fit["seen"]], [fit]
    if fit["seen"].any() and unseen["class"].nunique() == fit["class"].nunique():
        candidates.append(unseen)

    def examples(rows: pd.DataFrame) -> Examples:
        rows = evenly(rows, _MOST_REFITTED, shop.settings.remedies.seed)
        weights = 1 / rows.groupby("group")["row"].transform("size").to_numpy()
        return shop.features[rows["row"].to_numpy()], rows["class"].to_numpy(), weights

    choose = choose[choose["edit"].isna()]
    _set_best(model, shop, map(examples, candidates), choose, shop.features[choose["row"].to_numpy()])


def refit_on_edited(model: Classifier, shop: Workshop, drawn: Drawn, count: int) -> None:
    groups = np.arange(max(count, len(drawn.classes))) % len(drawn.classes)
    seeds = np.random.default_rng(shop.settings.remedies.seed).integers(1 << 31, size=len(groups))
    twin = shop.quicker(model)
    features = _features(run_prepared(twin, enumerate(drawn.prepared(groups.tolist(), seeds.tolist()))))
    examples, choose = (features, drawn.classes[groups], np.ones(len(groups))), shop.of_role(CHOOSE)
    _set_best(model, shop, iter([examples]), choose, _features(shop.run(twin, choose)))


def _features(batches: Iterator[Batch]) -> np.ndarray:
    return np.concatenate([batch.features.cpu().numpy() for batch in batches])


def _set_best(
    model: Classifier,
    shop: Workshop,
    candidates: Iterator[Examples],
    choose: pd.DataFrame,
    checked: np.ndarray,
) -> None:
    """Logistic regression, on the examples and with the penalty that do best on the rows that `choose`."""
    head: Any = model.module.get_submodule(str(shop.head))
    tried = []
    for features, classes, weights in candidates:
        values = features.astype(np.float64)
        centre = np.zeros(values.shape[1]) if head.bias is None else values.mean(0)
        scale = values.std(0) + 0.01 * values.std() + 1e-12
        for penalty in _PENALTIES:
            regression = LogisticRegression(C=penalty, fit_intercept=head.bias is not None, max_iter=300)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                regression.fit((values - centre) / scale, classes, weights / weights.mean())
            said = shop.classes_of(regression.predict_proba((checked - centre) / scale))
            slope = regression.coef_ / scale
            tried.append((merit(choose, said), slope, regression.intercept_ - slope @ centre))
    _, slope, offset = max(tried, key=lambda each: each[0])
    if len(slope) < head.out_features:
        slope, offset = np.concatenate([-slope, slope]) / 2, np.concatenate([-offset, offset]) / 2
    with torch.no_grad():
        head.weight.copy_(torch.from_numpy(slope))
        if head.bias is not None:
            head.bias.copy_(torch.from_numpy(offset))
