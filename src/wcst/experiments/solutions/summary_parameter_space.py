"""All that was measured around each solution, in one row."""

import math

import pandas as pd

from wcst.experiments import controls
from wcst.experiments.statistics import SUBJECT

_KEYS = [*SUBJECT, "cue", "repeat"]
_MEASURED = ["centre_loss", "flat_radius", "curvature_peak", "peak_radius", "basin_size"]


def summarize(
    solutions: pd.DataFrame,
    surface: pd.DataFrame | None = None,
    curvature: pd.DataFrame | None = None,
    basin: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Takes the experiments' summaries. A `basin_size` of `inf` is more than the largest radius tried."""
    table = solutions.rename(columns={"accuracy": "own_accuracy"}).set_index(_KEYS)
    table, faults = table.assign(**dict.fromkeys(_MEASURED, math.nan)), [table["failed_control"]]
    if curvature is not None:
        curvature = curvature.assign(curvature_peak=curvature["peak"])
    if basin is not None:
        basin = basin.assign(basin_size=basin["size"].mask(basin["more_than"], math.inf))
    for summary in (surface, curvature, basin):
        if summary is not None:
            rows = summary.set_index(_KEYS).reindex(table.index)
            table = table.assign(**{name: rows[name] for name in _MEASURED if name in rows})
            faults.append(rows["failed_control"])
    table["failed_control"] = [controls.joined(each) for each in zip(*faults, strict=True)]
    return table[["converged", "own_accuracy", "final_loss", *_MEASURED, "failed_control"]].reset_index()
