"""Where a more reliable cue overtakes an easier one."""

import math
from dataclasses import replace

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from wcst.figures.facets import CHANCE, Bearing, Facet, accuracy_lines, facets, grid, legend, mark_unlearned
from wcst.figures.style import Style
from wcst.tables.points import key_in_words, rows_at
from wcst.tables.predictivity import in_words

_SHADE = "0.9"
_MOST_TICKS = 7


def draw(
    style: Style, table: pd.DataFrame, summary: pd.DataFrame, splits: pd.DataFrame, bearing: Bearing
) -> Figure:
    shown = [
        replace(facet, remark=in_words(crossings.iloc[0]))
        for key in summary["key"].unique()
        for facet in facets(table, bearing, key)
        if len(crossings := _crossings(summary, facet))
    ]
    figure, panels = grid(style, shown, least=2.6)
    marks: dict[str, Artist] = {"chance": Line2D([], [], **CHANCE)}
    for ax, facet in panels:
        accuracy_lines(ax, style, facet, facet.along)
        ax.axhline(facet.chance(splits, facet.rows), **CHANCE)
        low, high = _crossings(summary, facet).iloc[0][["low", "high"]]
        if not math.isnan(low + high):
            ax.axvspan(low, high, color=_SHADE, linewidth=0, zorder=0)
            marks["lead changes"] = Patch(color=_SHADE)
        for share, rows in facet.rows.groupby(facet.along):
            marks |= mark_unlearned(ax, share, rows)
        if len(tried := facet.rows[facet.along].unique()) <= _MOST_TICKS:
            ax.set_xticks(tried, [f"{share:g}" for share in tried])
        ax.set_xlabel(f"{key_in_words(facet.along)} in training")
    legend(figure, style, panels, marks)
    return figure


def _crossings(summary: pd.DataFrame, facet: Facet) -> pd.DataFrame:
    about = {"dataset": facet.dataset, "cue_set": facet.cue_set, "architecture": facet.architecture}
    return rows_at(summary, about | facet.point | {"key": facet.along})
