"""Accuracies along the curve between two solutions, and the losses on its plane (the paper's Figure 7)."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wcst.figures import losses
from wcst.figures.panels import accuracy_lines, bands, mark_controls, plain_log
from wcst.figures.style import Style
from wcst.titles import shortened


def draw(
    style: Style, table: pd.DataFrame, summary: pd.DataFrame, planes: pd.DataFrame, control: pd.DataFrame
) -> Figure:
    figure, strips = bands(style, table, 4.2)
    for strip, dataset, rows in strips:
        ends = rows.iloc[0][["preferred", "averted"]].tolist()
        upper, lower = strip.subfigures(2, squeeze=False, facecolor="none")[:, 0]
        scores, same, loss = upper.subplots(1, 3, width_ratios=[4, 2.5, 3])
        shifts = summary.loc[summary["dataset"] == dataset, "shift_t"]

        accuracy_lines(scores, style, rows, "t", thick=ends)
        names = [shortened(name) for name in rows["measure"].unique()]
        same.legend(scores.lines, names, loc="center left", bbox_to_anchor=(1, 0.5))
        for shift in shifts.dropna():
            scores.axvline(shift, color="0.2", linewidth=0.6, linestyle=":")
        scores.set(title=" → ".join(map(shortened, ends)), xlabel="t")
        twins = control[control["dataset"] == dataset]
        cue = twins["preferred"].iloc[0]
        accuracy_lines(same, style, twins, "t", thick=[cue])
        same.set(title=f"control: {shortened(cue, 12)} twice", xlabel="t", yticklabels=[])
        _losses_along(loss, rows)

        plane = planes[(planes["dataset"] == dataset) & (planes["repeat"] == 0)]
        axes = lower.subplots(1, 3, sharey=True)
        for ax, column, name in zip(
            axes, ("diagonal", "preferred", "averted"), ("diagonal", *ends), strict=True
        ):
            losses.contours(ax, plane, f"{column}_loss")
            _curve_on_plane(ax, rows[rows["repeat"] == 0].drop_duplicates("t"), shifts.iloc[0], ends)
            ax.set(title=f"{shortened(name)} loss", xlabel="distance along the line")
        axes[0].set_ylabel("distance from it")
        losses.color_bar(lower, axes, "loss")
        mark_controls(lower, summary[summary["dataset"] == dataset])
    return figure


def _losses_along(ax: Axes, rows: pd.DataFrame) -> None:
    for column, name, dashes in (("loss", "curve", "-"), ("line_loss", "line", "--")):
        each = rows.groupby(["t", "repeat"])[column].first().unstack().clip(1e-4, 1e3)
        ax.plot(each, color="black", linestyle=dashes, linewidth=0.7)[0].set_label(name)
    ax.set(yscale="log", ylim=(0.7e-4, None), xlabel="t", title="diagonal loss")
    plain_log(ax.yaxis)
    ax.legend()


def _curve_on_plane(ax: Axes, curve: pd.DataFrame, shift: float, ends: list[str]) -> None:
    ax.plot(curve["x"], curve["y"], color="white", marker="o", markevery=[0, -1], markeredgecolor="black")
    box = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
    for row, name, side in ((0, ends[0], "left"), (-1, ends[1], "right")):
        place = curve["x"].iloc[row], curve["y"].iloc[row]
        ax.annotate(
            shortened(name, 14), place, (0, -8), textcoords="offset points", ha=side, size="x-small", bbox=box
        )
    if np.isfinite(shift):
        x, y = (np.interp(shift, curve["t"], curve[axis]) for axis in "xy")
        ax.plot(x, y, "X", color="white", markeredgecolor="black", markersize=7)
