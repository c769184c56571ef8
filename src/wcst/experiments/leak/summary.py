"""A control: what a leak of the size that copies cause can and cannot explain."""

import math

import pandas as pd

from wcst.experiments import controls
from wcst.experiments.quantity import Quantity
from wcst.experiments.statistics import groups, spread

COMPARED = [Quantity("leak", "accuracy", by=("test",), paired_by="seed", widest=1)]

NEAR_PERFECT = 0.98
"""What counts as the paper's diagonal accuracy of about 100%."""


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    """`at_most` is the accuracy if every leaked picture were right.

    To reach 98% takes the `share_needed` at this clean accuracy, or the `clean_needed` at this share.
    """
    found = []
    for labels, runs in groups(table):
        rows = controls.learned_runs(runs)
        is_clean = rows["test"] == "clean"
        clean, leaked = rows.loc[is_clean, "accuracy"], rows.loc[~is_clean, "accuracy"]
        share, gap = rows["share"].max(), 1 - clean.mean()
        found.append(
            {
                **labels,
                "share": share,
                **spread("clean", clean),
                **spread("leaked_control", leaked),
                "at_most": 1 - gap * (1 - share),
                "share_needed": max(0.0, 1 - (1 - NEAR_PERFECT) / gap) if gap > 0 else 0.0,
                "clean_needed": max(0.0, 1 - (1 - NEAR_PERFECT) / (1 - share)) if share < 1 else math.nan,
                **controls.about_runs(runs),
            }
        )
    return pd.DataFrame(found)
