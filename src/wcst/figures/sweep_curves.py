"""Every cue's accuracy during training, at each point of a sweep."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from wcst.figures.facets import Bearing, accuracy_lines, facets, grid, legend
from wcst.figures.style import Style


def draw(style: Style, table: pd.DataFrame, bearing: Bearing) -> Figure:
    figure, panels = grid(style, list(facets(table, bearing)), least=2.1)
    for ax, facet in panels:
        accuracy_lines(ax, style, facet, "epoch")
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    legend(figure, style, panels, {})
    return figure
