"""Every cue's accuracy under each pairing of classes."""

import pandas as pd
from matplotlib.figure import Figure

from wcst.figures.panels import accuracy_lines, bands, legend, mark_controls
from wcst.figures.style import Style


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    figure, strips = bands(style, table, 2.3)
    for strip, dataset, rows in strips:
        ax, found = strip.subplots(), summary[summary["dataset"] == dataset].iloc[0]
        accuracy_lines(ax, style, rows, "pairing")
        colors = [style.color(dataset, measure) for measure in rows["measure"]]
        ax.scatter(rows["pairing"], rows["accuracy"], 3, colors)
        orders = "one order" if found["orders"] == 1 else f"{found['orders']} different orders"
        ax.set(xticks=range(found["pairings"]), xlabel="pairing (the table names its classes)")
        ax.set_title(f"{orders} of the cues in {found['pairings']} pairings")
        legend(strip)
        mark_controls(strip, summary[summary["dataset"] == dataset].drop(columns="cue"))
    return figure
