"""Each cue's complexity against its accuracy after diagonal training, and two checks on that measure."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from wcst.figures.panels import accuracy_axis, bands, mark_controls
from wcst.figures.style import Style
from wcst.titles import shortened


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame, description: pd.DataFrame) -> Figure:
    figure, strips = bands(style, summary, 4.4)
    for strip, dataset, rows in strips:
        upper, lower = strip.subfigures(2, squeeze=False, facecolor="none")[:, 0]
        axes = {"size": upper.subplots(), **lower.subplot_mosaic([["test", "length"]])}
        points, names = [], []
        for cue, repeats in rows.groupby("cue", sort=False):
            look, paper = style.look(dataset, str(cue)), repeats["paper"].iloc[0]
            widths, curves = (t[(t["dataset"] == dataset) & (t["cue"] == cue)] for t in (table, description))
            points.append(_sizes(axes["size"], repeats, look))
            names.append(shortened(cue) + (f" (paper: {paper})" if isinstance(paper, str) else ""))
            for _, tried in widths.groupby("repeat"):
                axes["test"].plot(tried["parameters"], tried["test_accuracy"], **look, linewidth=0.8)
            for _, curve in curves.groupby("repeat"):
                axes["length"].plot(curve["pictures"], curve["nats"], color=look["color"], linewidth=0.8)
        for name in ("size", "test"):
            _parameter_axis(axes[name], table.loc[table["dataset"] == dataset, "parameters"])
        correlations = rows.groupby("repeat")["rank_correlation"].first()
        listed = ", ".join("none" if pd.isna(value) else f"{value:.2f}" for value in correlations)
        axes["size"].set(
            title=f"rank correlation by repeat: {listed}",
            xlabel="parameters that fit the cue: at most this many, or with an arrow more",
            ylabel="accuracy after\ndiagonal training",
        )
        axes["size"].legend(points, names, loc="center left", bbox_to_anchor=(1, 0.5))
        axes["test"].set(
            title="learned, or memorised?", xlabel="parameters", ylabel="test accuracy on the cue"
        )
        axes["length"].set(title="description length", xlabel="pictures seen", ylabel="summed loss (nats)")
        for axis in (axes["length"].xaxis, axes["length"].yaxis):
            axis.set_major_formatter(EngFormatter(sep=""))
        mark_controls(lower, rows.drop(columns="cue"))
    return figure


def _sizes(ax: Axes, repeats: pd.DataFrame, look: dict[str, Any]) -> Any:
    for row in repeats[repeats["more_than"]].itertuples():
        arrow = {"arrowstyle": "<-", "color": look["color"]}
        ax.annotate(
            "", (row.parameters, row.preference), (24, 0), textcoords="offset points", arrowprops=arrow
        )
    return ax.scatter(repeats["parameters"], repeats["preference"], 22, **look)


def _parameter_axis(ax: Axes, parameters: pd.Series) -> None:
    ax.set(xscale="log", xlim=(parameters.min() / 1.5, parameters.max() * 2.2))
    ax.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter=EngFormatter(sep=""))
    ax.xaxis.set_minor_formatter(NullFormatter())
    accuracy_axis(ax)
