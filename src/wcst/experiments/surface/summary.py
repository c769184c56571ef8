"""Each solution's flat radius, beside what its loss surface shows."""

import math

import numpy as np
import pandas as pd

from wcst.experiments import controls
from wcst.experiments.quantity import Quantity
from wcst.experiments.statistics import groups

COMPARED = [Quantity("surface_summary", "flat_radius", by=("cue",))]

_BOUNDED_BELOW = 1e3  # Where the figures' scale ends. A model that guesses has a loss of about 1.


def summarize(table: pd.DataFrame, flatness: pd.DataFrame) -> pd.DataFrame:
    """`table` has the surfaces, of the first repeat only, and `flatness` every repeat's flat radius."""
    surfaces = {tuple(labels.values()): rows for labels, rows in groups(table, "cue", "repeat")}
    found = []
    for labels, rows in groups(flatness, "cue", "repeat"):
        flat, losses = rows.iloc[0], surfaces.get(tuple(labels.values()), table[:0])["loss"]
        faults = [controls.of_solutions(rows), controls.UNBOUNDED if (losses > _BOUNDED_BELOW).any() else ""]
        found.append(
            {
                **labels,
                "centre_loss": flat["centre_loss"],
                **{f"flat_{name}": flat[name] for name in ("radius", "low", "high")},
                "overflowed": int(np.isinf(losses).sum()) if len(losses) else math.nan,
                "converged": flat["converged"],
                "failed_control": controls.joined(faults),
                "other_grid": flat["coarse_radius"],
                "own_interval": flat["high"] - flat["low"],
            }
        )
    return controls.with_grid_control(pd.DataFrame(found), "flat_radius", by="cue")
