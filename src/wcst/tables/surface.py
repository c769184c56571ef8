"""Flatness: the share of a loss surface that is near the loss at its centre."""

import numpy as np
import pandas as pd

from wcst.tables.statistics import groups


def summarize(table: pd.DataFrame, flat_within: float) -> pd.DataFrame:
    found = []
    for labels, rows in groups(table, "cue", "repeat"):
        centre = rows["loss"].iloc[np.hypot(rows["x"], rows["y"]).argmin()]
        found.append(
            {
                **labels,
                "centre_loss": centre,
                "flatness": ((rows["loss"] - centre).abs() <= flat_within).mean(),
                "overflowed": int(np.isinf(rows["loss"]).sum()),
                "converged": rows["converged"].all(),
            }
        )
    return pd.DataFrame(found)
