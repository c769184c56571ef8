"""Each curvature curve's peak, beside the Hessian's trace and the limit trace / 2D."""

import pandas as pd

from wcst.tables.statistics import SUBJECT, groups


def summarize(table: pd.DataFrame, hessian: pd.DataFrame) -> pd.DataFrame:
    traces, found = hessian.set_index([*SUBJECT, "cue", "repeat"]).to_dict("index"), []
    for labels, rows in groups(table, "cue", "repeat"):
        peak, trace = rows.iloc[rows["curvature"].argmax()], traces[tuple(labels.values())]
        found.append(
            {
                **labels,
                "peak": peak["curvature"],
                "peak_standard_error": peak["standard_error"],
                "peak_radius": peak["radius"],
                "trace": trace["trace"],
                "trace_standard_error": trace["standard_error"],
                "limit": trace["trace"] / (2 * trace["parameters"]),
                "converged": peak["converged"],
            }
        )
    return pd.DataFrame(found)
