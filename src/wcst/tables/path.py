"""How low the loss stays on each path, and where the bias shifts from one end's cue to the other's."""

import math

import pandas as pd

from wcst.tables.crossings import share_ahead, shifts
from wcst.tables.statistics import accuracies, groups


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    """`shift_t` and `shift_arc` are the first shift's. `preferred_share` is of the arc length."""
    found = []
    for labels, rows in groups(table, "repeat", "preferred", "averted"):
        by_t, arc = accuracies(rows, "t"), rows.groupby("t")["arc"].first().tolist()
        lead = (by_t[labels["preferred"]] - by_t[labels["averted"]]).tolist()
        in_t, in_arc = shifts(by_t.index.tolist(), lead), shifts(arc, lead)
        found.append(
            {
                **labels,
                "largest_loss": rows["loss"].max(),
                "largest_line_loss": rows["line_loss"].max(),
                "shifts": len(in_t),
                "shift_t": in_t[0] if in_t else math.nan,
                "shift_arc": in_arc[0] if in_arc else math.nan,
                "preferred_share": share_ahead(arc, lead),
                "converged": rows["converged"].all(),
            }
        )
    return pd.DataFrame(found)
