"""Accuracies after training again from ever further off each solution (the paper's Figure 6)."""

import pandas as pd
from matplotlib.figure import Figure

from wcst.figures.panels import accuracy_lines, bands, legend, panels, unconverged
from wcst.figures.style import Style
from wcst.titles import shortened


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    figure, strips = bands(style, table, 2.3)
    for strip, dataset, rows in strips:
        for ax, cue, runs in panels(strip, rows, "cue"):
            accuracy_lines(ax, style, runs, "radius", thick=[cue])
            ax.set(title=f"from {shortened(cue, 18)}{unconverged(runs)}", xlabel="distance ‖v‖")
            sizes = summary[(summary["dataset"] == dataset) & (summary["cue"] == cue)]
            for height, (size, more_than) in enumerate(
                zip(sizes["size"], sizes["more_than"], strict=True), 1
            ):
                ax.scatter(
                    size, 0.04 * height, 16, style.color(dataset, cue), marker=">" if more_than else "v"
                )
            for radius in runs.loc[runs["diverged"], "radius"].unique():
                ax.text(radius, 0.5, "diverged", rotation=90, ha="center", va="center", size="x-small")
        legend(strip)
    return figure
