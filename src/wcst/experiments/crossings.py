"""Where one cue gives way to another along a sweep."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from wcst.experiments.ranking import is_top

_ROUNDING = 1e-9


def first_place(accuracies: pd.DataFrame, cue: str, top: bool) -> tuple[float, bool]:
    """The first index at which `cue` is, or is not, the top cue; else the last, with True for "more than"."""
    for place, row in accuracies.sort_index().iterrows():
        if is_top(cue, row.to_dict()) == top:
            return float(place), False
    return float(accuracies.index.max()), True


def shifts(places: Sequence[float], lead: Sequence[float]) -> list[float]:
    """Where `lead` changes sign, by linear interpolation. To touch zero and turn back is no shift."""
    decided = [(place, value) for place, value in zip(places, lead, strict=True) if abs(value) > _ROUNDING]
    return [
        start + (end - start) * before / (before - after)
        for (start, before), (end, after) in pairwise(decided)
        if before * after < 0
    ]


def share_ahead(places: Sequence[float], lead: Sequence[float]) -> float:
    """The share of the range of `places` over which `lead`, interpolated, is above zero."""
    values = np.asarray(lead, float)
    above, size = np.maximum(values, 0), np.abs(values)
    both = size[1:] + size[:-1]
    shares = np.divide(above[1:] + above[:-1], both, out=np.zeros_like(both), where=both > _ROUNDING)
    return float(np.average(shares, weights=np.diff(places)))
