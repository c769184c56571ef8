"""How low the loss stays on each path, and where the bias shifts from one end's cue to the other's."""

import math

import numpy as np
import pandas as pd

from wcst.experiments import controls
from wcst.experiments.crossings import share_ahead, shifts
from wcst.experiments.quantity import Quantity
from wcst.experiments.ranking import is_top, lead
from wcst.experiments.statistics import SUBJECT, accuracies, groups

COMPARED = [
    Quantity("path_summary", "largest_loss", by=("preferred", "averted")),
    Quantity("path_summary", "preferred_share", by=("preferred", "averted"), widest=1),
]


def summarize(table: pd.DataFrame, control: pd.DataFrame) -> pd.DataFrame:
    """`shift_t` and `shift_arc` are the first shift's. `preferred_share` is of the arc length.

    `control` holds a path between two solutions of one cue, on which the bias should not shift.
    """
    same_cue = {tuple(labels.values()): _same_cue(rows) for labels, rows in groups(control)}
    found = []
    for labels, rows in groups(table, "repeat", "preferred", "averted"):
        by_t, ends = accuracies(rows, "t"), (labels["preferred"], labels["averted"])
        places = pd.DataFrame(
            {"arc": rows.groupby("t")["arc"].first(), "lead": by_t[ends[0]] - by_t[ends[1]]}
        )
        in_t, in_arc = (
            shifts(along.tolist(), places["lead"].tolist()) for along in (by_t.index, places["arc"])
        )
        kept = all(is_top(cue, by_t.iloc[place].to_dict()) for cue, place in zip(ends, (0, -1), strict=True))
        control_shifts, control_fault = same_cue[tuple(labels[name] for name in SUBJECT)]
        faults = [controls.of_solutions(rows), "" if kept else "an end has lost its cue", control_fault]
        if not np.all(rows.get("settled", True)):
            faults.append("a curve's loss is still falling")
        found.append(
            {
                **labels,
                "largest_loss": rows["loss"].max(),
                "largest_line_loss": rows["line_loss"].max(),
                "shifts": len(in_t),
                "shift_t": in_t[0] if in_t else math.nan,
                "shift_arc": in_arc[0] if in_arc else math.nan,
                "preferred_share": _share(places),
                "control_shifts": control_shifts,
                "epochs": rows["epochs"].iloc[0] if "epochs" in rows else math.nan,
                "converged": rows["converged"].all(),
                "failed_control": controls.joined(faults),
                "other_grid": _share(controls.every_second(places)),
            }
        )
    return controls.with_grid_control(pd.DataFrame(found), "preferred_share", by="preferred")


def _share(places: pd.DataFrame) -> float:
    return share_ahead(places["arc"].tolist(), places["lead"].tolist())


def _same_cue(rows: pd.DataFrame) -> tuple[int, str]:
    """The control path's shifts, and how it failed."""
    by_t, cue = accuracies(rows, "t"), rows["preferred"].iloc[0]
    points = by_t.to_dict("records")
    steady = all(is_top(cue, scores) for scores in points)
    faults = [controls.of_solutions(rows), "" if steady else "the bias shifts between solutions of one cue"]
    return len(shifts(by_t.index.tolist(), [lead(cue, scores) for scores in points])), controls.joined(faults)
