"""A panel for each model and each combination of the swept settings that bear on it."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from wcst.figures.panels import FAILED
from wcst.figures.style import Style
from wcst.tables import controls
from wcst.tables.points import in_words, points, rows_at, swept_keys
from wcst.tables.statistics import SUBJECT
from wcst.titles import architecture_title, shortened

Bearing = list[dict[str, Any]]
"""The `dataset`, `cue_set` and `architecture` of each model, and the swept `keys` that bear on it."""
CHANCE: dict[str, Any] = {"color": "0.2", "linewidth": 0.7, "linestyle": "--"}
_CROSS: dict[str, Any] = {"color": FAILED, "marker": "x", "markersize": 5, "linestyle": "", "clip_on": False}
_MOST_PANELS = 60
_PANEL_HEIGHT, _LINE_HEIGHT, _LETTER_WIDTH = 13.5, 1.35, 0.6  # In units of the font's size.


@dataclass(frozen=True)
class Facet:
    dataset: str
    cue_set: str
    architecture: str
    point: dict[str, Any]
    along: str
    """The swept key on its x axis, if any."""
    rows: pd.DataFrame
    remark: str = ""

    @property
    def measures(self) -> list[str]:
        return self.rows["measure"].unique().tolist()

    def palette(self, style: Style) -> dict[str, str]:
        return {measure: style.color(self.dataset, measure) for measure in self.measures}

    def chance(self, splits: pd.DataFrame, rows: pd.DataFrame) -> float:
        """One over the number of classes, at the point of some of its rows."""
        facts = rows_at(splits, rows.iloc[0][["dataset", "cue_set", *swept_keys(rows)]].to_dict())
        return 1 / facts.loc[facts["fact"] == "class", "label"].nunique()


def facets(table: pd.DataFrame, bearing: Bearing, along: str | None = "") -> Iterator[Facet]:
    """With `along` None, each model's last key goes on the x axis. A key that does not bear on a model
    only repeats its runs, so the rows of one of its values are taken."""
    for model in bearing:
        subject, keys = {name: model[name] for name in SUBJECT}, model["keys"]
        if len(rows := rows_at(table, subject)):
            axis = "".join(keys[-1:]) if along is None else along
            _, rows = next(points(rows, [key for key in swept_keys(rows) if key not in (*keys, axis)]))
            for point, own in points(rows, [key for key in keys if key != axis]):
                yield Facet(**subject, point=point, along=axis, rows=own)


def grid(style: Style, all_facets: Sequence[Facet], least: float) -> tuple[Figure, list[tuple[Axes, Facet]]]:
    """Titled axes of accuracy, as many abreast as leaves each `least` inches at a font size of 8."""
    shown, unit = all_facets[:_MOST_PANELS], style.font_size / 72
    fitting = max(1, int(style.width / (least * style.font_size / 8)))
    lines = math.ceil(len(shown) / fitting)
    columns = math.ceil(len(shown) / lines)
    letters = int((style.width - 5 * unit) / columns / (_LETTER_WIDTH * unit))
    several = len({(facet.dataset, facet.cue_set) for facet in all_facets}) > 1
    titles = [_title(style, facet, several, letters) for facet in shown]
    tallest = max(title.count("\n") + 1 for title in titles)
    figure = style.figure((lines * (_PANEL_HEIGHT + tallest * _LINE_HEIGHT) + 4) * unit * 7 / style.width)
    axes = figure.subplots(lines, columns, sharey=True, squeeze=False).ravel()
    for ax, title in zip(axes, titles, strict=False):
        ax.set(title=title, ylim=(0, 1.05))
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    for ax in axes[len(shown) :]:
        ax.remove()
    if len(all_facets) > len(shown):
        left_out = f"The first {len(shown)} of {len(all_facets)} panels. The table has all."
        figure.supxlabel(f"{left_out}\n{figure.get_supxlabel()}".strip(), x=0.005, ha="left", size="small")
    return figure, list(zip(axes, shown, strict=False))


def _title(style: Style, facet: Facet, with_set: bool, letters: int) -> str:
    names = [style.titles[facet.dataset]] + [facet.cue_set.replace("_", " ")] * (facet.cue_set != "all")
    model = ", ".join([*(names if with_set else names[:1]), architecture_title(facet.architecture)])
    point = in_words(facet.point, facet.architecture, "\n").splitlines()
    parts = [joined] if len(joined := ", ".join([model, *point])) <= letters else [model, *point]
    return "\n".join(textwrap.fill(part, letters, max_lines=3) for part in (*parts, facet.remark) if part)


def accuracy_lines(ax: Axes, style: Style, facet: Facet, along: str) -> None:
    """Each measure's mean, in a band from the lowest seed to the highest."""
    sns.lineplot(
        facet.rows,
        x=along,
        y="accuracy",
        hue="measure",
        hue_order=facet.measures,
        palette=facet.palette(style),
        style="measure",
        markers={measure: style.look(facet.dataset, measure)["marker"] for measure in facet.measures},
        markeredgewidth=0,
        markersize=4,
        dashes=False,
        errorbar=("pi", 100),
        err_kws={"linewidth": 0},
        legend=False,
        ax=ax,
    )


def mark_unlearned(ax: Axes, place: float, rows: pd.DataFrame) -> dict[str, Artist]:
    """A cross above the runs of one point if they fail their control, and its entry for the legend."""
    if not controls.of_models(rows):
        return {}
    ax.plot([place], [1.05], **_CROSS)
    return {"control failed": Line2D([], [], **_CROSS)}


def legend(
    figure: Figure,
    style: Style,
    panels: Sequence[tuple[Axes, Facet]],
    marks: dict[str, Artist],
    bars: bool = False,
) -> None:
    """Each cue, then the other `marks`, above all panels."""
    entries: dict[tuple[str, str], Artist] = {}
    for _, facet in panels:
        for measure in facet.measures:
            look = style.look(facet.dataset, measure)
            shape = {"marker": "s", "markersize": 6, "linestyle": ""} if bars else {"markersize": 4}
            entries[shortened(measure), look["color"]] = Line2D([], [], **look | shape)
    entries |= {(name, ""): mark for name, mark in marks.items()}
    names = [name for name, _ in entries]
    widest = (max(map(len, names)) * _LETTER_WIDTH * 0.9 + 3) * style.font_size / 72
    lines = math.ceil(len(names) / max(1, int(style.width / widest)))
    spacing: dict[str, Any] = {"columnspacing": 1, "handlelength": 1.5, "handletextpad": 0.5}
    figure.legend(
        list(entries.values()),
        names,
        loc="outside upper center",
        ncols=math.ceil(len(names) / lines),
        **spacing,
    )
