"""Where a more reliable cue overtakes an easier one."""

import math
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from wcst.experiments.points import key_in_words, rows_at
from wcst.experiments.sweep.facets import Bearing, Model, chance, facets, models, name_unlearned
from wcst.experiments.sweep.summary import in_words
from wcst.figures.panels import DASHED, accuracy_lines, cue_legend
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style

TITLE = "When does a more reliable cue overtake an easier one?"
CAPTION = (
    "A cue's predictivity is the share of the training pictures on which it gives the label (Hermann et "
    "al., 2023). Lines are each cue's accuracy over all test cells, as means over seeds, and bands reach "
    "from the lowest seed to the highest. The lead changes hands somewhere in the shaded interval, between "
    "two of the values tried."
)

_LOGARITHMIC_FROM = 10  # The largest value over the smallest.
_SHADE: dict[str, Any] = {"facecolor": "#FBF3D0", "linewidth": 0, "zorder": 0}


def draw(
    style: Style, table: pd.DataFrame, summary: pd.DataFrame, splits: pd.DataFrame, bearing: Bearing
) -> Figure:
    sheet, shown = Sheet(style), table.merge(summary[["dataset", "cue_set"]].drop_duplicates())
    for model in models(sheet, shown, bearing):
        crossings = rows_at(summary, model.subject)
        outcomes = [
            line for key in crossings["key"].unique() for line in _along(sheet, model, key, crossings, splits)
        ]
        cue_legend(sheet, model.subject["dataset"], model.rows["measure"].unique())
        for line in outcomes:
            sheet.text(line)
        name_unlearned(sheet, model)
    return sheet.finished()


def _along(sheet: Sheet, model: Model, key: str, crossings: pd.DataFrame, splits: pd.DataFrame) -> list[str]:
    """Draw the panels of one swept predictivity or strength, and return what each shows."""
    outcomes = []
    for ax, point, rows in facets(sheet, model, 1.15, 1.1, [key]):
        accuracy_lines(sheet, ax, rows, key)
        sheet.marks["chance"] = ax.axhline(chance(splits, rows), **DASHED)
        tried = sorted(rows[key].unique())
        above_zero = [value for value in tried if value > 0]
        if above_zero[-1] >= _LOGARITHMIC_FROM * above_zero[0]:
            ax.set_xscale("symlog", linthresh=above_zero[0], linscale=0.5)  # Which has room for a 0.
            ax.minorticks_off()
            ax.autoscale(axis="x")
        ax.set_xticks(tried, [f"{share:g}" for share in tried])
        ax.set_xlabel(key_in_words(key))
        for _, found in rows_at(crossings, {**point, "key": key}).head(1).iterrows():
            outcomes.append((f"At {model.words(point)}, " if point else "") + f"{in_words(found)}.")
            if not math.isnan(found["low"] + found["high"]):
                sheet.marks["the lead changes"] = ax.axvspan(found["low"], found["high"], **_SHADE)
    return outcomes
