"""Accuracies after training again from ever further off each solution (the paper's Figure 6)."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from wcst.figures.panels import accuracy_lines, bands, legend, mark_controls
from wcst.figures.style import Style
from wcst.tables.basin import reading
from wcst.titles import shortened

_READINGS = {"entry": "accuracy on entry", "end": "accuracy at the end"}


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    names = [name for name in _READINGS if len(reading(table, name))]
    figure, strips = bands(style, table, 0.8 + 1.5 * len(names))
    for strip, dataset, rows in strips:
        cues, own = rows["cue"].unique(), summary[summary["dataset"] == dataset]
        grid = strip.subplots(len(names), len(cues), sharex=True, sharey=True, squeeze=False)
        for column, cue in zip(grid.T, cues, strict=True):
            for ax, name in zip(column, names, strict=True):
                runs = reading(rows[rows["cue"] == cue], name)
                accuracy_lines(ax, style, runs, "radius", thick=[cue])
                ax.set_ylabel(_READINGS[name] if cue == cues[0] else "")
                for radius in runs.loc[runs["diverged"], "radius"].unique():
                    ax.text(radius, 0.5, "diverged", rotation=90, ha="center", va="center", size="x-small")
            column[0].set_title(f"from {shortened(cue, 18)}")
            column[-1].set_xlabel("distance ‖v‖")
            for height, found in enumerate(own[own["cue"] == cue].itertuples(), 1):
                marker = ">" if found.more_than else "v"
                column[0].scatter(found.size, 0.04 * height, 16, style.color(dataset, cue), marker=marker)
        marks = {"basin's edge": "v", "edge beyond": ">"}
        legend(strip, {name: Line2D([], [], color="0.3", marker=m, ls="") for name, m in marks.items()})
        mark_controls(strip, own)
    return figure
