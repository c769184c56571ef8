"""A control: the diagonal accuracy on a clean test set, and on one that holds training pictures."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from wcst.figures.panels import accuracy_axis, seed_bar
from wcst.figures.style import GREY, Style
from wcst.tables.leak import NEAR_PERFECT


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    figure = style.figure(2.8)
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
            f"{found.share:.1%} leaked (control)\n{found.leaked_control:.1%}",
        ]
        ax.set_xticks([0, 1], names)
        accuracy_axis(ax)
        goal = ax.axhline(NEAR_PERFECT, color="0.2", linewidth=0.7, linestyle="--")
        ax.set_title(f"{style.titles[found.dataset]}\n{_finding(found)}")
    axes[-1].legend([goal], [f"{NEAR_PERFECT:.0%}"], loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def _finding(found: Any) -> str:
    goal = f"{NEAR_PERFECT:.0%}"
    if found.clean >= NEAR_PERFECT:
        return f"reaches {goal} without a leak"
    if found.at_most >= NEAR_PERFECT:
        return f"this leak could explain {goal}"
    return (
        f"this leak gives at most {found.at_most:.1%};\n{goal} would take a leak of {found.share_needed:.0%}"
    )
