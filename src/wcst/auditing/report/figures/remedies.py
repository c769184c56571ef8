"""The worst group of an audited model under each remedy."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from wcst.auditing.report.display import remedy_lines
from wcst.auditing.report.figures.pulls import name_rows
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style

TITLE = "The worst group under each mitigation"

_BLUE = "#0072B2"


def draw(style: Style, remedies: pd.DataFrame) -> Figure:
    tried = remedies.dropna(subset="accuracy")
    places = range(len(tried))
    sheet = Sheet(style)
    (ax,) = sheet.panels([1], 0.28 * len(tried))
    (worst,) = ax.plot(tried["worst_group"], places, "o", color=_BLUE, markersize=5, clip_on=False)
    interval = ax.hlines(places, tried["low"], tried["high"], color=_BLUE, linewidth=1.5)
    (overall,) = ax.plot(tried["accuracy"], places, "|", color="black", markersize=9, clip_on=False)
    sheet.marks |= {"worst group": worst, "95% interval": interval, "all unedited test rows": overall}
    name_rows(ax, list(remedy_lines(remedies)["mitigation"]), 60)
    ax.set(xlim=(0, 1), xlabel="accuracy")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return sheet.finished()
