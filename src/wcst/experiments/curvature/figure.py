"""Mean curvature against radius (the paper's Figure C.1), beside the Hessian's limit."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator

from wcst.experiments import controls
from wcst.experiments.marks import name_faults, of_passed_repeats, with_failures
from wcst.figures.panels import BAND, of_dataset, plain_log, strips
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style, mark
from wcst.figures.titles import shortened

TITLE = "Curvature"
CAPTION = (
    "The mean rise of the loss at a distance ε from each solution, over ε². Higher is sharper. Bands are "
    "one standard error, thin lines single repeats, and rings each repeat's peak; a mark at the top is an "
    "overflow. At the left, the limit at small ε from the Hessian's trace, which leaves out a ReLU "
    "network's kinks."
)

_RING: dict[str, Any] = {"color": "0.2", "fillstyle": "none", "markersize": 6, "markeredgewidth": 0.5}
_REPEAT: dict[str, Any] = {"linestyle": "-", "linewidth": 0.4, "alpha": 0.6}


def draw(style: Style, table: pd.DataFrame, hessian: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    sheet = Sheet(style)
    sheet.marks["± one standard error"] = Patch(color="0.2", **BAND)
    for dataset, rows in strips(sheet, table):
        limits, curves = sheet.panels([0.65, 1.7], 1.5, sharey=True)
        cues, traces, peaks = rows["cue"].unique(), of_dataset(dataset, hessian), of_dataset(dataset, summary)
        legend = {}
        for place, cue in enumerate(cues):
            repeats, look = peaks[peaks["cue"] == cue], style.look(dataset, cue)
            own = of_passed_repeats(traces[traces["cue"] == cue], repeats)
            x, scale = place + np.linspace(-0.4, 0.4, len(own) + 2)[1:-1], 2 * own["parameters"]
            limits.errorbar(x, own["trace"] / scale, own["standard_error"] / scale, ls="", lw=0.6, **look)
            _curve(sheet, curves, of_passed_repeats(rows[rows["cue"] == cue], repeats), look)
            legend[with_failures(shortened(cue), controls.tally(repeats), ", ")] = mark(**look, linestyle="-")
        shown = pd.concat(controls.passed(repeats) for _, repeats in peaks.groupby("cue")).sort_index()
        (sheet.marks["a repeat's peak"],) = curves.plot(shown["peak_radius"], shown["peak"], "o", **_RING)
        _scale(limits, pd.concat([rows["curvature"], peaks["limit"]]))
        limits.set(xlabel="limit:\ntr(H) / 2D", xlim=(-0.6, len(cues) - 0.4), xticks=[])
        curves.set(xscale="log", xlabel="radius ε")
        for ax in (limits, curves):
            ax.set_ylabel("mean curvature")
        plain_log(curves.xaxis)
        sheet.legend(legend)
        name_faults(sheet, peaks)
    return sheet.finished()


def _curve(sheet: Sheet, ax: Axes, rows: pd.DataFrame, look: dict[str, Any]) -> None:
    each, errors = (
        rows.pivot(index="radius", columns="repeat", values=v) for v in ("curvature", "standard_error")
    )
    overflowed = np.isinf(each).any(axis=1)
    mean = each.mean(axis=1).mask(overflowed)
    error = np.sqrt((errors**2).sum(axis=1)) / errors.shape[1]
    if each.shape[1] > 1:
        ax.plot(each.mask(np.isinf(each)), color=look["color"], **_REPEAT)
        sheet.marks["a repeat"] = mark(**_REPEAT)
    # Not seaborn's band, which is the spread of rows: this is the error that each row comes with.
    ax.fill_between(mean.index, mean - error, mean + error, color=look["color"], **BAND)
    ax.plot(mean, **look, markevery=max(1, len(mean) // 8))
    if overflowed.any():
        top: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "clip_on": False, "linestyle": ""}
        ax.plot(each.index[overflowed], np.ones(overflowed.sum()), marker=6, color=look["color"], **top)
        sheet.marks["overflow"] = mark(6)


def _scale(ax: Axes, values: pd.Series) -> None:
    """Logarithmic, but able to show a value at or under zero."""
    finite = values[np.isfinite(values)]
    if len(finite) and finite.min() > 0:
        ax.set(yscale="log", ylim=(finite.min() / 1.6, finite.max() * 1.6))
        if finite.max() < 100 * finite.min():
            ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    elif (finite != 0).any():
        ax.set_yscale("symlog", linthresh=10 ** np.ceil(np.log10(finite[finite != 0].abs().min())))
    plain_log(ax.yaxis)
