"""Every cue's accuracy under each pairing of classes."""

import textwrap

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from wcst.experiments import controls
from wcst.experiments.marks import name_unlearned, with_failures
from wcst.experiments.points import in_words, points
from wcst.experiments.statistics import accuracies
from wcst.figures.panels import cue_legend, panels, strips
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style, mark
from wcst.figures.titles import shortened

TITLE = "Does the pairing of classes matter?"
CAPTION = (
    "The runs of the preference test, by which classes met on the diagonal: each row names them, a label "
    "to a line. Marks are means over the seeds that had that pairing. Where the marks change places, the "
    "order of the cues differs between pairings or, with one seed in a row, perhaps just between seeds."
)
_MOST_PAIRINGS = 12
_LETTERS_AN_INCH = 22  # Of the rows' names, with 8-point type.


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    sheet = Sheet(style)
    for dataset, of_set in strips(sheet, table, by_set=True):
        point, rows = next(points(of_set))
        if point:
            sheet.text(f"At the sweep's first point: {in_words(point)}.")
        classes = rows.groupby("pairing")["classes"].first()
        shown = classes.head(_MOST_PAIRINGS)
        names = [_name(text, sheet.style) for text in shown]
        lines = max(name.count("\n") + 1 for name in names)
        for ax, name, runs in panels(sheet, rows, "architecture", 0.7, (0.04 + 0.11 * lines) * len(shown)):
            _marks(sheet, ax, dataset, controls.learned_runs(runs), shown.index)
            ax.set_yticks(range(len(names)), names)
            ax.tick_params(axis="y", labelsize=0.75 * sheet.style.font_size, length=0)
            ax.set_ylim(len(names) - 0.5, -0.5)
            ax.set_title(with_failures(sheet.style.architecture(name), controls.tally_runs(runs)))
        cue_legend(sheet, dataset, rows["measure"].unique(), linestyle="")
        if len(shown) < len(classes):
            sheet.text(f"These are the first {len(shown)} of {len(classes)} pairings. The table has all.")
        name_unlearned(sheet, rows)
    return sheet.finished()


def _marks(sheet: Sheet, ax: Axes, dataset: str, runs: pd.DataFrame, pairings: pd.Index) -> None:
    means = accuracies(runs, "pairing").reindex(pairings)
    by_measure = runs.groupby(["pairing", "measure"])["accuracy"]
    lowest, highest = (ends.unstack().reindex(pairings) for ends in (by_measure.min(), by_measure.max()))
    for place, measure in enumerate(means):
        look = sheet.style.look(dataset, measure)
        heights = [row + 0.6 * ((place + 0.5) / len(means.columns) - 0.5) for row in range(len(pairings))]
        ax.hlines(heights, lowest[measure], highest[measure], color=look["color"], linewidth=0.8)
        ax.plot(means[measure], heights, linestyle="", markersize=3.5, markeredgewidth=0, **look)
    if (by_measure.size() > 1).any():
        sheet.marks["lowest to highest seed"] = mark(linestyle="-")
    for row in range(1, len(pairings), 2):
        ax.axhspan(row - 0.5, row + 0.5, color="0.95", linewidth=0, zorder=0)
    ax.set(xlim=(0, 1.05), xticks=[0, 0.25, 0.5, 0.75, 1], xlabel="accuracy (%)")
    ax.xaxis.set_major_formatter(PercentFormatter(1, symbol=""))


def _name(classes: str, style: Style) -> str:
    """The classes that meet, for up to four labels. They take at most about half of the figure's width."""
    letters = round(_LETTERS_AN_INCH * style.width * 8 / style.font_size / 2)
    meetings = (shortened(meeting, 70) for meeting in classes.split("; ")[:4])
    return "\n".join(textwrap.fill(meeting, letters) for meeting in meetings)
