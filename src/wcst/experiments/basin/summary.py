"""A basin's size: the radius from which training no longer comes back to the solution's cue."""

import math

import pandas as pd

from wcst.experiments import controls
from wcst.experiments.crossings import first_place
from wcst.experiments.quantity import Quantity
from wcst.experiments.ranking import is_top, lead, ranked
from wcst.experiments.statistics import accuracies, groups

COMPARED = [Quantity("basin_summary", "size", by=("cue",))]

NEVER_ENTERED = "a run never solved the diagonal"
TRAINS_AT_CENTRE = "a solution had to train although it had not moved"


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    """`size` is interpolated between the two nearest radii tried, which bisection has brought close."""
    found = []
    for labels, both in groups(table, "cue", "repeat"):
        rows, cue = deciding(both), labels["cue"]
        by_radius, at_end = accuracies(rows, "radius"), reading(both, "end")
        outside, more_than = first_place(by_radius, cue, top=False)
        furthest = by_radius.iloc[-1]
        found.append(
            {
                **labels,
                "more_than": more_than,
                "size": _size(by_radius, cue),
                "size_at_end": _size(accuracies(at_end, "radius"), cue) if len(at_end) else math.nan,
                "top_cue_furthest": None if furthest.isna().any() else ranked(furthest.to_dict())[0],
                "converged": rows["converged"].all(),
                "failed_control": faults(rows, rows["radius"] <= outside),
            }
        )
    return pd.DataFrame(found)


def reading(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    return rows[rows.get("reading", pd.Series("end", rows.index)) == name]


def deciding(rows: pd.DataFrame) -> pd.DataFrame:
    """The readings on entry where there are any: a run that goes on drifts, wherever it began."""
    on_entry = reading(rows, "entry")
    return on_entry if len(on_entry) else rows


def faults(rows: pd.DataFrame, used: pd.Series) -> str:
    """The failed controls of one solution's runs, of which those `used` go into the result."""
    centre = accuracies(rows, "radius").iloc[0].to_dict()
    entries = reading(rows[used], "entry")
    trains_at_centre = any(entries[entries["radius"] == 0].get("steps", []))
    return controls.joined(
        [
            controls.of_solutions(rows),
            "" if is_top(rows["cue"].iloc[0], centre) else "a basin does not hold its centre",
            TRAINS_AT_CENTRE if trains_at_centre and rows["converged"].all() else "",
            NEVER_ENTERED if len(entries) and not (entries["entered"] | entries["diverged"]).all() else "",
        ]
    )


def _size(by_radius: pd.DataFrame, cue: str) -> float:
    outside, more_than = first_place(by_radius, cue, top=False)
    place = by_radius.index.get_loc(outside)
    if more_than or place == 0 or by_radius.iloc[place].isna().any():
        return outside
    inside = by_radius.index[place - 1]
    before, after = (lead(cue, by_radius.loc[radius].to_dict()) for radius in (inside, outside))
    return inside + (outside - inside) * before / (before - after)
