"""The shares of counterexamples between which the target becomes the top cue."""

import math

import numpy as np
import pandas as pd

from wcst.experiments import controls
from wcst.experiments.crossings import first_place
from wcst.experiments.quantity import Quantity
from wcst.experiments.statistics import accuracies, groups

COMPARED = [
    Quantity("counterexamples", "accuracy", by=("target", "share", "measure"), paired_by="seed", widest=1)
]


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    """For every seed, the break-even lies above `share_short` and at `share` or under.

    Where even the largest share falls short for a seed, `share` is that one and `more_than` is true.
    """
    found = []
    for labels, runs in groups(table, "target"):
        rows = at_common_shares(controls.learned_runs(runs))
        pictures = rows.groupby("share")["pictures"].max()
        by_seed = [
            _break_even(accuracies(seed, "share"), labels["target"]) for _, seed in rows.groupby("seed")
        ]
        short, share = np.min([short for short, _ in by_seed]), max(share for _, share in by_seed)
        found.append(
            {
                **labels,
                "more_than": any(short == share for short, share in by_seed),
                "share_short": short,
                "share": share,
                "pictures_short": pictures.get(short, math.nan),
                "pictures": pictures[share],
                "total": rows["total"].max(),
                "accuracy": accuracies(rows, "share").loc[share, labels["target"]],
                "share_by_seed": "; ".join(in_words(*ends) for ends in by_seed),
                **controls.about_runs(runs),
            }
        )
    return pd.DataFrame(found)


def at_common_shares(rows: pd.DataFrame) -> pd.DataFrame:
    """Where the counterexamples run out, each seed's split sets a last share of its own. These become one."""
    largest = rows.groupby("seed")["share"].transform("max")
    common = rows[(rows["share"] < largest.min()) | (rows["share"] == largest)]
    return common.assign(share=common["share"].clip(upper=largest.min()))


def _break_even(by_share: pd.DataFrame, target: str) -> tuple[float, float]:
    share, more_than = first_place(by_share, target, top=True)
    if more_than:
        return share, share
    return max(by_share.index[by_share.index < share], default=math.nan), share


def in_words(short: float, share: float) -> str:
    if math.isnan(short):
        return f"at {100 * share:.3g}% or less" if share else "at 0%"
    return (
        f"beyond {100 * share:.3g}%"
        if short == share
        else f"between {100 * short:.3g}% and {100 * share:.3g}%"
    )
