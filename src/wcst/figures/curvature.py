"""Mean curvature against radius (the paper's Figure C.1), beside the Hessian's limit."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from wcst.figures.panels import bands, mark_controls, plain_log
from wcst.figures.style import Style
from wcst.titles import shortened


def draw(style: Style, table: pd.DataFrame, hessian: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    figure, strips = bands(style, table, 2.8)
    for strip, dataset, rows in strips:
        limits, curves = strip.subplots(1, 2, width_ratios=[1, 4], sharey=True)
        cues, traces = rows["cue"].unique().tolist(), hessian[hessian["dataset"] == dataset]
        peaks = summary[summary["dataset"] == dataset]
        for place, cue in enumerate(cues):
            own, look = traces[traces["cue"] == cue], style.look(dataset, cue)
            x, scale = place + np.linspace(-0.4, 0.4, len(own) + 2)[1:-1], 2 * own["parameters"]
            limits.errorbar(x, own["trace"] / scale, own["standard_error"] / scale, linestyle="", **look)
            _curve(curves, rows[rows["cue"] == cue], look)
        rings = curves.scatter(
            peaks["peak_radius"], peaks["peak"], 50, "none", edgecolors="0.2", linewidths=0.6
        )
        _scale(limits, pd.concat([rows["curvature"], peaks["limit"]]))
        limits.set(title="trace(H) / 2D", ylabel="mean curvature", xlim=(-0.6, len(cues) - 0.4), xticks=[])
        curves.set(xscale="log", xlabel="radius ε")
        plain_log(curves.xaxis)
        means = [line for line in curves.lines if line.get_label() == "mean"]
        curves.legend(
            [*means, rings], [*map(shortened, cues), "peak"], loc="center left", bbox_to_anchor=(1, 0.5)
        )
        mark_controls(strip, peaks)
    return figure


def _curve(ax: Axes, rows: pd.DataFrame, look: dict[str, Any]) -> None:
    each, errors = (
        rows.pivot(index="radius", columns="repeat", values=v) for v in ("curvature", "standard_error")
    )
    overflowed = np.isinf(each).any(axis=1)
    mean = each.mean(axis=1).mask(overflowed)
    error = np.sqrt((errors**2).sum(axis=1)) / errors.shape[1]
    if each.shape[1] > 1:
        ax.plot(each.mask(np.isinf(each)), color=look["color"], linewidth=0.4, alpha=0.6)
    ax.fill_between(mean.index, mean - error, mean + error, color=look["color"], alpha=0.2, linewidth=0)
    ax.plot(mean, **look, label="mean")
    at_top: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "clip_on": False}
    ax.scatter(each.index[overflowed], np.ones(overflowed.sum()), marker=10, color=look["color"], **at_top)


def _scale(ax: Axes, values: pd.Series) -> None:
    """Logarithmic, but able to show a value at or under zero."""
    finite = values[np.isfinite(values)]
    if len(finite) and finite.min() > 0:
        ax.set(yscale="log", ylim=(finite.min() / 1.6, finite.max() * 1.6))
        if finite.max() < 1000 * finite.min():
            ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    elif (finite != 0).any():
        ax.set_yscale("symlog", linthresh=10 ** np.ceil(np.log10(finite[finite != 0].abs().min())))
    plain_log(ax.yaxis)
