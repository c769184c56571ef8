"""Accuracies after training again from ever further off each solution (the paper's Figure 6)."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wcst.experiments import controls
from wcst.experiments.basin.summary import reading
from wcst.experiments.marks import name_faults, of_passed_repeats, with_failures
from wcst.figures.panels import accuracy_lines, cue_legend, of_dataset, panels, strips, thick_line
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style, mark
from wcst.figures.titles import shortened

TITLE = "Basins of attraction"
CAPTION = (
    "Each panel starts from a solution biased to one cue, moves a random distance, and trains on the "
    "diagonal again. On entry is when the run first solves the diagonal. The basin ends where that cue's "
    "thick line stops being the highest there, which a triangle marks for each repeat; one that points "
    "right means beyond the largest distance tried. A run that goes on to the end can drift toward another "
    "cue from any distance, so that reading does not measure the basin, and only the first repeat has it. "
    "Lines are means over the repeats, each interpolated between the distances that it tried, in a band from "
    "the lowest to the highest. A cross is a distance at which a run diverged."
)

_READINGS = {"entry": "accuracy\non entry", "end": "accuracy\nat the end"}


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    sheet, names = Sheet(style), [name for name in _READINGS if len(reading(table, name))]
    sheet.marks["the solution's own cue"] = thick_line()
    for dataset, rows in strips(sheet, table):
        sizes = of_dataset(dataset, summary)
        for name in names:
            for ax, cue, runs in panels(sheet, reading(rows, name), "cue", 0.7, 0.72):
                repeats = sizes[sizes["cue"] == cue]
                if len(passed := of_passed_repeats(runs, repeats)):
                    runs = passed
                accuracy_lines(sheet, ax, _on_one_grid(runs), "radius", thick=[cue], over="repeat")
                ax.set(title=f"from {shortened(cue)}", xlabel="distance ‖v‖", ylabel=_READINGS[name])
                if len(radii := runs.loc[runs["diverged"], "radius"].unique()):
                    (sheet.marks["a run diverged"],) = ax.plot(radii, [0.5] * len(radii), "x", color="black")
                if name != names[0] and len(repeats) > 1:
                    ax.set_title(f"{ax.get_title()},\none repeat")
                if name == names[0]:
                    ax.set_title(with_failures(ax.get_title(), controls.tally(repeats)))
                    _edges(sheet, ax, controls.passed(repeats))
        cue_legend(sheet, dataset, rows["measure"].unique())
        name_faults(sheet, sizes)
    return sheet.finished()


def _on_one_grid(runs: pd.DataFrame) -> pd.DataFrame:
    """A mean needs the same radii in every repeat, so each is interpolated at all that were planned."""
    planned = runs[~runs.get("bisected", pd.Series(False, runs.index)).astype(bool)]
    grid = np.unique(planned["radius"])
    in_order = runs.sort_values("radius", kind="stable")
    curves = in_order.groupby(["dataset", "repeat", "measure"], sort=False)[["radius", "accuracy"]]
    on_grid = curves.apply(lambda tried: pd.Series(np.interp(grid, tried["radius"], tried["accuracy"]), grid))
    return on_grid.rename_axis(columns="radius").melt(value_name="accuracy", ignore_index=False).reset_index()


def _edges(sheet: Sheet, ax: Axes, repeats: pd.DataFrame) -> None:
    for place, found in enumerate(repeats.itertuples(), 1):
        name, marker = ("an edge further off", ">") if found.more_than else ("a basin's edge", "v")
        height = 0.03 + min(0.04, 0.2 / len(repeats)) * place
        ax.plot(found.size, height, marker, color="0.2", markersize=3.5, markeredgewidth=0, clip_on=False)
        sheet.marks[name] = mark(marker)
