"""What a linear probe reads before and after training, beside what the model uses."""

import pandas as pd
from matplotlib.figure import Figure

from wcst.figures.panels import accuracy_axis, bands, name_ticks, panels, seed_bar
from wcst.figures.style import Style

_TITLES = {"before": "probe before training", "after": "probe after training", "used": "used by the model"}


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    figure, strips = bands(style, table, 2.3)
    for strip, dataset, rows in strips:
        cues = rows["cue"].unique().tolist()
        for ax, stage, runs in panels(strip, rows, "stage"):
            for place, cue in enumerate(cues):
                seed_bar(ax, place, runs.loc[runs["cue"] == cue, "accuracy"], color=style.color(dataset, cue))
            name_ticks(ax, cues, room=30)
            accuracy_axis(ax)
            ax.set_title(_TITLES[stage])
        correlation = summary.loc[summary["dataset"] == dataset, "rank_correlation"].iloc[0]
        shown = "none, as one side is level" if pd.isna(correlation) else f"{correlation:.2f}"
        strip.supxlabel(f"Rank correlation between the first panel and the last: {shown}", size="small")
    return figure
