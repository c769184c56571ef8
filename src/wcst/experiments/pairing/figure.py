"""Every cue's accuracy under each pairing of classes."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from wcst.experiments.marks import mark_controls
from wcst.figures.panels import RANGE, accuracy_axis, cue_legend, looks, of, strips
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style, mark

TITLE = "Does the pairing of classes matter?"
CAPTION = (
    "The preference test again, with other classes meeting on the diagonal. Pairing 0 is the study's own. "
    "Marks are means, and whiskers reach from the lowest seed to the highest. Where the marks change "
    "places, the order of the cues depends on the pairing."
)


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    sheet = Sheet(style)
    for dataset, rows in strips(sheet, table):
        (ax,), found = sheet.panels([2], 1.2), of(dataset, summary).iloc[0]
        look = looks(style, rows, "measure")
        look |= {"markers": [*look["markers"].values()], "linestyle": "none", "dodge": 0.55, "linewidth": 0.8}
        del look["style"]
        sns.pointplot(rows, x="pairing", y="accuracy", errorbar=RANGE, markersize=2.8, ax=ax, **look)
        for pairing in range(1, found["pairings"], 2):
            ax.axvspan(pairing - 0.5, pairing + 0.5, color="0.95", linewidth=0, zorder=0)
        accuracy_axis(ax)
        orders = "one order" if found["orders"] == 1 else f"{found['orders']} different orders"
        ax.set(xlabel="pairing (the table names its classes)", xlim=(-0.5, found["pairings"] - 0.5))
        ax.set_title(f"{orders} of the cues in {found['pairings']} pairings")
        cue_legend(sheet, dataset, rows["measure"].unique(), linestyle="")
        mark_controls(sheet, of(dataset, summary), by=None)
    if table["seed"].nunique() > 1:
        sheet.marks["lowest to highest seed"] = mark("|", markersize=7)
    return sheet.finished()
