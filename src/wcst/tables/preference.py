"""Each measure's accuracy over seeds (the paper's Figures 3 and B.1)."""

import pandas as pd

from wcst.tables.statistics import groups, spread


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {**labels, **spread("accuracy", rows["accuracy"]), "seeds": len(rows)}
        for labels, rows in groups(table, "measure")
    )
