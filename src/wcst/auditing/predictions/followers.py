"""Cues that go together: which of them the model reads, and which only follow that one."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import special

from wcst.auditing.predictions.coding import Coded
from wcst.auditing.predictions.cues import MOST_GROUPS, Scored
from wcst.auditing.predictions.pull import SHORTCUT, WEAKNESS

_TOGETHER = 0.1  # Cramér's V within the classes.
_MOST_LEADERS = 10
_COLUMNS = ["cue", "fixed", "verdict", "pull", "low", "high"]


def find_followers(accused: Mapping[str, Coded], scored: Scored) -> tuple[dict[str, str], pd.DataFrame]:
    """The cue that each follower follows, and the verdicts with another cue held fixed.

    `accused` come the surest first. A cue follows another if its effect is no longer shown with that one
    held fixed, while the other's remains with it held fixed.
    """
    follows: dict[str, str] = {}
    leaders: list[str] = []
    rows = []

    def remains(name: str, fixed: str) -> bool:
        rows.append({"cue": name, "fixed": fixed} | scored.judge(accused[name], accused[fixed]))
        return rows[-1]["verdict"] in (SHORTCUT, WEAKNESS)

    for name, cue in accused.items():
        for leader in leaders[:_MOST_LEADERS]:
            if not _go_together(cue[scored.rows], accused[leader][scored.rows], scored.labels):
                continue
            own, leaders_own = remains(name, leader), remains(leader, name)
            if leaders_own and not own:
                follows[name] = leader
                break
            if own and not leaders_own:
                leaders.remove(leader)
                follows[leader] = name
        if name not in follows:
            leaders.append(name)
    for name in follows:
        while follows[name] in follows:
            follows[name] = follows[follows[name]]
    return follows, pd.DataFrame(rows, columns=_COLUMNS)


def _go_together(first: Coded, second: Coded, labels: Coded) -> bool:
    shape = len(labels.names), len(first.names), len(second.names)
    if math.prod(shape) > MOST_GROUPS:
        return False
    cells = np.ravel_multi_index((labels.codes, first.codes, second.codes), shape)
    counts = np.bincount(cells, minlength=math.prod(shape)).reshape(shape)
    across, down = counts.sum(2, keepdims=True), counts.sum(1, keepdims=True)
    expected = across * down / np.maximum(counts.sum((1, 2), keepdims=True), 1)
    chi2 = ((counts - expected) ** 2 / np.where(expected, expected, 1)).sum()
    freedom = (np.maximum((across > 0).sum(1) - 1, 0) * np.maximum((down > 0).sum(2) - 1, 0)).sum()
    strength = chi2 / len(cells) / max(min(shape[1:]) - 1, 1)
    return bool(freedom and special.chdtrc(freedom, chi2) < 0.01 and strength > _TOGETHER**2)
