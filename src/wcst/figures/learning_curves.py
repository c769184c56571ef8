"""Every cue's accuracy during training."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from wcst.figures.panels import accuracy_lines, bands, legend, panels
from wcst.figures.style import Style
from wcst.titles import architecture_title


def draw(style: Style, table: pd.DataFrame) -> Figure:
    figure, strips = bands(style, table, 1.9, by_set=True)
    for strip, _, rows in strips:
        for ax, architecture, runs in panels(strip, rows, "architecture"):
            accuracy_lines(ax, style, runs, "epoch")
            ax.set(title=architecture_title(architecture), xlabel="epoch")
            ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        legend(strip)
    return figure
