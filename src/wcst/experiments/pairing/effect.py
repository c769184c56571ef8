"""How much of a quantity's spread over seeds comes from which classes met on the diagonal."""

import itertools
import math
import warnings
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import f_oneway

from wcst.data.splits.pairings import Pairing, meeting, orders_from_text

_LEAST_REPEATED = 3
"""Seeds beyond the first of each pairing. They tell how much a seed varies when its pairing does not."""
_SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class PairingEffect:
    share: float
    """Of the variance, as ω²: what the pairings explain beyond chance."""
    is_sure: bool
    lowest: float
    highest: float
    """Of the means by pairing."""


def pairing_effect(values: Sequence[float], pairings: Sequence[Pairing]) -> PairingEffect | None:
    """A one-way analysis of variance, with a value and a pairing for each seed. None if too few are alike.

    With many cues no whole pairing comes twice. The seeds are then grouped by how the classes of two cues
    meet. The two that explain most are taken, and the test allows for that choice.
    """
    groupings: list[list[Any]] = [list(pairings)] if _can_be_tested(pairings) else _by_two_cues(pairings)
    found = [_one_way(values, grouping, len(groupings)) for grouping in groupings if _can_be_tested(grouping)]
    return max(found, key=lambda effect: (effect.is_sure, effect.share), default=None)


def pairings_by_seed(runs: pd.DataFrame) -> dict[int, Pairing]:
    """Of one model's rows of the preference table. A run that names none had the config's own."""
    texts = runs.groupby("seed")["orders"].first().dropna() if "orders" in runs else {}
    named = {seed: orders_from_text(text) for seed, text in texts.items()}
    some = next(iter(named.values()), ((), ()))
    configs_own = tuple(tuple(sorted(order)) for order in some)
    return {seed: named.get(seed, configs_own) for seed in sorted(runs["seed"].unique())}


def _by_two_cues(pairings: Sequence[Pairing]) -> list[list[Any]]:
    cues = itertools.combinations(range(len(pairings[0])), 2)
    return [[meeting(pairing[first], pairing[second]) for pairing in pairings] for first, second in cues]


def _can_be_tested(grouping: Sequence[Hashable]) -> bool:
    return 2 <= len(set(grouping)) <= len(grouping) - _LEAST_REPEATED


def _one_way(values: Sequence[float], grouping: Sequence[Hashable], tests: int) -> PairingEffect:
    groups = defaultdict(list)
    for group, value in zip(grouping, values, strict=True):
        groups[group].append(value)
    means = [float(np.mean(group)) for group in groups.values()]
    if math.isclose(min(means), max(means), abs_tol=1e-9):
        return PairingEffect(0.0, False, min(means), max(means))
    with warnings.catch_warnings(action="ignore"):  # That every group is constant, which gives an F of inf.
        test = f_oneway(*groups.values())
    explained = (len(groups) - 1) * max(test.statistic - 1, 0)
    share = 1 - len(values) / (explained + len(values))
    return PairingEffect(float(share), bool(test.pvalue * tests < _SIGNIFICANCE), min(means), max(means))
