"""The worst group of an audited model under each remedy."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from wcst.auditing.settings import REMEDY_TITLES
from wcst.figures.pulls import name_rows
from wcst.figures.style import Style

_BLUE = "#0072B2"


def draw(style: Style, remedies: pd.DataFrame) -> Figure:
    tried = remedies.dropna(subset="accuracy")
    figure = style.figure(1.1 + 0.3 * len(tried))
    ax, places = figure.subplots(), np.arange(len(tried))
    ax.hlines(places, tried["low"], tried["high"], color=_BLUE, linewidth=2)
    ax.plot(tried["worst_group"], places, "o", color=_BLUE, markersize=6, label="worst group", clip_on=False)
    ax.plot(
        tried["accuracy"], places, "|", color="black", markersize=12, label="all test rows", clip_on=False
    )
    name_rows(ax, [REMEDY_TITLES[row.remedy] + " (chosen)" * row.chosen for row in tried.itertuples()], 40)
    ax.set(xlim=(0, 1), xlabel="accuracy")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return figure
