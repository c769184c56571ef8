"""Each curvature curve's peak, beside the Hessian's trace and the limit trace / 2D."""

import numpy as np
import pandas as pd

from wcst.experiments import controls
from wcst.experiments.quantity import Quantity
from wcst.experiments.statistics import SUBJECT, groups

COMPARED = [Quantity("curvature_summary", "peak", by=("cue",))]

_ERRORS_IN_AN_INTERVAL = 2 * 1.96


def summarize(table: pd.DataFrame, hessian: pd.DataFrame) -> pd.DataFrame:
    traces, found = hessian.set_index([*SUBJECT, "cue", "repeat"]).to_dict("index"), []
    for labels, rows in groups(table.sort_values("radius", kind="stable"), "cue", "repeat"):
        place, trace = int(rows["curvature"].argmax()), traces[tuple(labels.values())]
        peak = rows.iloc[place]
        bounded = np.isfinite(rows["curvature"]).all() and place < len(rows) - 1
        faults = [controls.of_solutions(rows), "" if bounded else controls.UNBOUNDED]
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
                "failed_control": controls.joined(faults),
                "other_grid": _top(rows.iloc[place - 1 : place + 2]) if bounded and place else np.nan,
                "own_interval": _ERRORS_IN_AN_INTERVAL * peak["standard_error"],
            }
        )
    return controls.with_grid_control(pd.DataFrame(found), "peak", by="cue")


def _top(three: pd.DataFrame) -> float:
    """The peak that a finer grid would find, by a parabola through the highest point and its neighbours."""
    places = np.log(three["radius"].to_numpy())
    return np.polyval(
        np.polyfit(places, three["curvature"], 2), np.linspace(places[0], places[-1], 201)
    ).max()
