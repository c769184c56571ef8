"""Every cue's accuracy during training, at each point of a sweep."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from wcst.experiments.sweep.facets import Bearing, facets, models
from wcst.figures.panels import accuracy_lines, cue_legend
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style

TITLE = "When is the choice made?"
CAPTION = (
    "Each cue's accuracy during training, on a subset of the test images, with a panel for each point of "
    "the sweep. Lines are means over seeds, and bands reach from the lowest to the highest."
)


def draw(style: Style, table: pd.DataFrame, bearing: Bearing) -> Figure:
    sheet = Sheet(style)
    for model in models(sheet, table, bearing):
        for ax, _, rows in facets(sheet, model, 1.25, 0.8):
            accuracy_lines(sheet, ax, rows, "epoch")
            ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        cue_legend(sheet, model.subject["dataset"], model.rows["measure"].unique())
    return sheet.finished()
