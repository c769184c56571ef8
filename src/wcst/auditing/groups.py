"""Groups, which are class × level: how the model does on each, and what to collect for it."""

import numpy as np
import pandas as pd

from wcst.auditing.coding import Coded
from wcst.auditing.intervals import shares

THIN = 30


def group_table(labels: Coded, cue: Coded, right: np.ndarray, units: np.ndarray | None) -> pd.DataFrame:
    """A row for each level of each class that occurs, the empty groups too."""
    classes, levels = len(labels.names), len(cue.names)
    table = shares(labels.codes.astype(np.int64) * levels + cue.codes, classes * levels, right, units)
    table.insert(0, "class", np.repeat(np.array(labels.names, object), levels))
    table.insert(1, "level", np.tile(np.array(cue.names, object), classes))
    return table[np.repeat(np.bincount(labels.codes, minlength=classes) > 0, levels)]


def worst(groups: pd.DataFrame) -> pd.Series:
    """The lowest accuracy; of equals, the surest."""
    return groups.dropna(subset="accuracy").sort_values(["accuracy", "high", "class"], kind="stable").iloc[0]


def training_wanted(counts: np.ndarray) -> np.ndarray:
    """The fewest pictures (classes × levels) to add for every class to have the mean mix of levels."""
    filled = counts[counts.sum(1) > 0]
    mix = (filled / filled.sum(1, keepdims=True)).mean(0)
    totals = (counts[:, mix > 0] / mix[mix > 0]).max(1, keepdims=True)
    return np.round(totals * mix - counts).astype(int)
