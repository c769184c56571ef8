"""How simple each cue is to learn, by two measures."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullLocator

from wcst.experiments import controls
from wcst.experiments.marks import name_faults, with_failures
from wcst.figures.panels import of_dataset, strips
from wcst.figures.sheet import Sheet, name_ticks
from wcst.figures.style import Style, mark
from wcst.figures.titles import listed, shortened

TITLE = "Complexity of each cue"
CAPTION = (
    "Further left is simpler. Each dot is a repeat. Left, the size of the narrowest model that fitted the "
    "cue within the budget of epochs, which is an upper bound; an arrow means that even the widest did not. "
    "Right, the description length: the loss that the cue's solution had on its batches before it learned "
    "from them, summed over its first epoch. The table has each model's accuracy on unseen images, and the "
    "rank correlation with the preference."
)

_STACK = 0.7  # The share of a cue's row that all its repeats fill.


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame, description: pd.DataFrame) -> Figure:
    sheet = Sheet(style)
    sheet.marks["a repeat"] = mark("o")
    for dataset, repeats in strips(sheet, summary):
        by_cue = {str(cue): rows for cue, rows in repeats.groupby("cue", sort=False)}
        size, length = sheet.panels([1.1, 1.1], 0.3 * len(by_cue), sharey=True)
        totals = of_dataset(dataset, description).groupby(["cue", "repeat"])["nats"].max()
        most = repeats["repeat"].nunique()
        for row, (cue, own) in enumerate(by_cue.items()):
            color = style.color(dataset, cue)
            for (parameters, more_than), alike in controls.passed(own).groupby(["parameters", "more_than"]):
                _stack(size, [parameters] * len(alike), row, most, ">" if more_than else "o", color)
                if more_than:
                    sheet.marks["more than the widest tried"] = mark(">")
            _stack(length, totals[cue].tolist(), row, most, "o", color)
        _label_axes(size, length, np.unique(of_dataset(dataset, table)["parameters"]))
        names = [with_failures(shortened(cue), controls.tally(own), ", ") for cue, own in by_cue.items()]
        name_ticks(size.yaxis, names, most=80)
        size.set_ylim(len(names) - 0.5, -0.5)
        if len(papers := repeats.dropna(subset="paper").groupby("cue", sort=False)["paper"].first()):
            sheet.text(f"The paper has {listed([f'{count} for {cue}' for cue, count in papers.items()])}.")
        name_faults(sheet, repeats)
    return sheet.finished()


def _stack(ax: Axes, values: list[float], row: int, most: int, marker: str, color: str) -> None:
    """Dots one above the other, since repeats often agree."""
    heights = row + _STACK * (np.arange(len(values)) - (len(values) - 1) / 2) / most
    ax.plot(values, heights, marker, color=color, markersize=4 if marker == ">" else 3, markeredgewidth=0)


def _label_axes(size: Axes, length: Axes, sizes: np.ndarray) -> None:
    size.set(xscale="log", xlim=(sizes.min() / 2, sizes.max() * 2), xticks=sizes)
    size.xaxis.set(major_formatter=EngFormatter(places=1, sep=""), minor_locator=NullLocator())
    size.set_xlabel("parameters that fit the cue")
    length.set_xlim(left=0)
    length.set_xlabel("description length (nats)")
    length.xaxis.set_major_formatter(EngFormatter(sep=""))
    length.tick_params(axis="y", length=0)
