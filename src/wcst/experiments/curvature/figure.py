"""Mean curvature against radius (the paper's Figure C.1)."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from wcst.experiments import controls
from wcst.experiments.marks import name_faults, of_passed_repeats, with_failures
from wcst.figures.panels import BAND, of_dataset, plain_log
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style, mark
from wcst.figures.titles import shortened

TITLE = "Curvature"
CAPTION = (
    "A higher peak is a sharper solution. The curvature is the mean rise of the loss at a distance ε from "
    "a cue's solution, over ε². Lines are means over the repeats, and bands are one standard error. A mark "
    "at the top is an overflow. The table has each repeat's peak, and the limit at small ε from the "
    "Hessian's trace."
)


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    sheet, datasets = Sheet(style), table["dataset"].unique()
    for ax, dataset in zip(sheet.panels([2] * len(datasets), 1.3), datasets, strict=True):
        rows, peaks = of_dataset(dataset, table), of_dataset(dataset, summary)
        legend = {}
        for cue, curves in rows.groupby("cue", sort=False):
            repeats, look = peaks[peaks["cue"] == cue], style.look(dataset, str(cue))
            _mean_curve(sheet, ax, of_passed_repeats(curves, repeats), look)
            legend[with_failures(shortened(cue), controls.tally(repeats), ", ")] = mark(**look, linestyle="-")
        title = f"{style.titles[dataset]}, {style.architecture(rows['architecture'].iloc[0])}"
        ax.set(title=title, xscale="log", xlabel="radius ε", ylabel="mean curvature")
        plain_log(ax.xaxis)
        if controls.UNBOUNDED in controls.tally(peaks).faults:  # One curve would flatten all others.
            ax.set_yscale("log")
            plain_log(ax.yaxis)
        sheet.legend(legend)
        name_faults(sheet, peaks)
    sheet.marks["± one standard error"] = Patch(color="0.2", **BAND)
    return sheet.finished()


def _mean_curve(sheet: Sheet, ax: Axes, rows: pd.DataFrame, look: dict[str, Any]) -> None:
    """The error is that over the repeats, or a single repeat's own over its directions."""
    overflowed = np.isinf(rows["curvature"]).groupby(rows["radius"]).any()
    by_radius = rows.replace(np.inf, np.nan).groupby("radius")
    mean = by_radius["curvature"].mean().mask(overflowed)
    error = by_radius["curvature"].sem().fillna(by_radius["standard_error"].first())
    ax.fill_between(mean.index, mean - error, mean + error, color=look["color"], **BAND)
    ax.plot(mean, **look, markevery=max(1, len(mean) // 8))
    if overflowed.any():
        top: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "clip_on": False, "linestyle": ""}
        ax.plot(mean.index[overflowed], np.ones(overflowed.sum()), marker=6, color=look["color"], **top)
        sheet.marks["overflow"] = mark(6)
