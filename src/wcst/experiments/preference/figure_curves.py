"""Every cue's accuracy during training."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from wcst.figures.panels import accuracy_lines, cue_legend, panels, strips
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style
from wcst.figures.titles import architecture_title

TITLE = "When is the choice made?"
CAPTION = (
    "Each cue's accuracy during training, on a subset of the test pictures. Lines are means over seeds, and "
    "bands reach from the lowest to the highest."
)


def draw(style: Style, table: pd.DataFrame) -> Figure:
    sheet = Sheet(style)
    for dataset, rows in strips(sheet, table, by_set=True):
        for ax, architecture, runs in panels(sheet, rows, "architecture", 0.8, 1.0):
            accuracy_lines(sheet, ax, runs, "epoch")
            ax.set_title(architecture_title(architecture))
            ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        cue_legend(sheet, dataset, rows["measure"].unique())
    return sheet.finished()
