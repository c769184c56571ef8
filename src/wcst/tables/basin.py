"""A basin's size: the first radius from which training no longer comes back to the solution's cue."""

import pandas as pd

from wcst.ranking import ranked
from wcst.tables.crossings import first_place
from wcst.tables.statistics import accuracies, groups


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    found = []
    for labels, rows in groups(table, "cue", "repeat"):
        by_radius = accuracies(rows, "radius")
        size, more_than = first_place(by_radius, labels["cue"], top=False)
        furthest = by_radius.iloc[-1]
        found.append(
            {
                **labels,
                "more_than": more_than,
                "size": size,
                "top_cue_furthest": None if furthest.isna().any() else ranked(furthest.to_dict())[0],
                "converged": rows["converged"].all(),
            }
        )
    return pd.DataFrame(found)
