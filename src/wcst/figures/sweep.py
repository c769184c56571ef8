"""Every cue's accuracy at each point of a sweep."""

from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from wcst.figures.facets import CHANCE, Bearing, Facet, facets, grid, legend, mark_unlearned
from wcst.figures.style import Style
from wcst.tables.points import key_in_words, points, swept_keys, value_in_words
from wcst.titles import shortened

_SEED: dict[str, Any] = {"marker": "o", "markersize": 2.5, "linestyle": "", "markeredgewidth": 0.5}
_INCHES_A_BAR, _LEAST_INCHES = 0.13, 1.6


def draw(
    style: Style, table: pd.DataFrame, splits: pd.DataFrame, bearing: Bearing, without_dominant: bool
) -> Figure:
    shown = list(facets(table[(table["cue_set"] == "without_dominant") == without_dominant], bearing, None))
    bars = max(len(facet.rows) / facet.rows["seed"].nunique() for facet in shown)
    figure, panels = grid(style, shown, _LEAST_INCHES + _INCHES_A_BAR * bars / 2)
    marks: dict[str, Artist] = {
        "seed": Line2D([], [], color="black", markerfacecolor="white", **_SEED),
        "chance": Line2D([], [], **CHANCE),
    }
    for ax, facet in panels:
        groups = list(points(facet.rows, [facet.along] if facet.along else []))
        _bars(ax, style, facet, pd.concat(rows.assign(place=place) for place, (_, rows) in enumerate(groups)))
        for place, (_, rows) in enumerate(groups):
            ax.hlines(facet.chance(splits, rows), place - 0.5, place + 0.5, **CHANCE)
            marks |= mark_unlearned(ax, place, rows)
        names = [shortened("".join(map(value_in_words, point.values()))) for point, _ in groups]
        slanted: dict[str, Any] = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}
        ax.set_xticks(range(len(names)), names, **slanted if len("".join(names)) > 24 else {})
        ax.set_xlim(-0.5, len(groups) - 0.5)
        ax.set_xlabel(key_in_words(facet.along, swept_keys(table), facet.architecture) or "at every point")
    legend(figure, style, panels, marks, bars=True)
    return figure


def _bars(ax: Axes, style: Style, facet: Facet, rows: pd.DataFrame) -> None:
    shared = {"x": "place", "y": "accuracy", "hue": "measure", "hue_order": facet.measures}
    shared |= {"dodge": True, "legend": False, "ax": ax}  # type: ignore[dict-item]
    whiskers = {"color": "black", "linewidth": 0.8}
    sns.barplot(rows, palette=facet.palette(style), saturation=1, errorbar="sd", err_kws=whiskers, **shared)
    white = dict.fromkeys(facet.measures, "white")
    sns.stripplot(rows, palette=white, jitter=False, size=2.5, edgecolor="black", linewidth=0.5, **shared)
