"""The smallest share of counterexamples at which the target is the top cue, on average and by seed."""

import pandas as pd

from wcst.tables.crossings import first_place
from wcst.tables.statistics import accuracies, groups


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    found = []
    for labels, rows in groups(table, "target"):
        by_share = accuracies(rows, "share")
        share, more_than = first_place(by_share, labels["target"], top=True)
        by_seed = [
            first_place(accuracies(seed, "share"), labels["target"], top=True)
            for _, seed in rows.groupby("seed")
        ]
        found.append(
            {
                **labels,
                "more_than": more_than,
                "share": share,
                **rows[rows["share"] == share].iloc[0][["pictures", "total"]],
                "accuracy": by_share.loc[share, labels["target"]],
                "share_by_seed": "; ".join(f"{'over ' * over}{each:.1%}" for each, over in by_seed),
            }
        )
    return pd.DataFrame(found)
