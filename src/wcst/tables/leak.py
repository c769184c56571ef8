"""A control: how much of the gap between the diagonal accuracy and 100% a leak would close."""

import math

import pandas as pd

from wcst.tables.statistics import groups, spread


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    found = []
    for labels, rows in groups(table):
        is_clean = rows["test"] == "clean"
        clean, leaked = rows.loc[is_clean, "accuracy"], rows.loc[~is_clean, "accuracy"]
        gap = 1 - clean.mean()
        found.append(
            {
                **labels,
                "share": rows["share"].max(),
                **spread("clean", clean),
                **spread("leaked_control", leaked),
                "gap_closed": (leaked.mean() - clean.mean()) / gap if gap > 0 else math.nan,
                "seeds": len(clean),
            }
        )
    return pd.DataFrame(found)
