"""A control: the diagonal accuracy on a clean test set, and on one that holds training pictures."""

import pandas as pd
from matplotlib.figure import Figure

from wcst.figures.panels import accuracy_axis, seed_bar
from wcst.figures.style import GREY, Style


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    figure = style.figure(2.6)
    figure.suptitle("Control: diagonal accuracy with a planted leak", x=0.005, ha="left", weight="bold")
    axes = figure.subplots(1, len(summary), sharey=True, squeeze=False)[0]
    for ax, found in zip(axes, summary.itertuples(), strict=True):
        rows = table[table["dataset"] == found.dataset]
        seed_bar(ax, 0, rows.loc[rows["test"] == "clean", "accuracy"], color=GREY)
        seed_bar(
            ax, 1, rows.loc[rows["test"] != "clean", "accuracy"], color=GREY, hatch="//", edgecolor="white"
        )
        names = [
            f"clean\n{found.clean:.1%}",
            f"{found.share:.0%} leaked (control)\n{found.leaked_control:.1%}",
        ]
        ax.set_xticks([0, 1], names)
        accuracy_axis(ax)
        closed = (
            "no gap to close"
            if pd.isna(found.gap_closed)
            else f"{found.gap_closed:.0%} of the gap to 100% closed"
        )
        ax.set_title(f"{style.titles[found.dataset]}: {closed}")
    return figure
