"""Each factor against the label: in the data as it comes, and on each diagonal."""

import pandas as pd


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    rows = table[table["against"] == "label"].rename(columns={"first": "label", "second": "factor"})
    return rows[
        ["dataset", "cue_set", "part", "label", "factor", "origin", "mi", "nmi", "adjusted", "stands_out"]
    ]
