"""How far each solution got."""

import pandas as pd

from wcst.ranking import ranked
from wcst.tables.statistics import groups


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    found = []
    for labels, rows in groups(table, "cue", "repeat"):
        scores, first = dict(zip(rows["measure"], rows["accuracy"], strict=True)), rows.iloc[0]
        found.append(
            {
                **labels,
                **first[["epochs", "training_error"]],
                "accuracy": scores[labels["cue"]],
                "top_cue": ranked(scores)[0],
                "converged": first["converged"],
            }
        )
    return pd.DataFrame(found)
