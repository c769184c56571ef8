"""Where each method turns to a cue, as that gets more reliable or stronger."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wcst.experiments import controls
from wcst.experiments.points import in_words, key_in_words, points, rows_at
from wcst.experiments.ranking import lead
from wcst.experiments.statistics import SUBJECT
from wcst.experiments.sweep.facets import Bearing
from wcst.figures.panels import BAND, DASHED
from wcst.figures.sheet import Sheet
from wcst.figures.style import LOOKS, Style
from wcst.figures.titles import shortened

TITLE = "When does a more reliable cue overtake an easier one?"
CAPTION = (
    "A cue's predictivity is the share of the training images on which it gives the label (Hermann et al., "
    "2023). Its lead is its accuracy over all test cells less that of the best other cue, so a method "
    "follows it above the dashed line. Lines are means over seeds, and bands reach from the lowest seed to "
    "the highest."
)


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame, bearing: Bearing) -> Figure:
    sheet, panels = Sheet(style), list(points(summary, ["dataset", "cue_set", "key", "cue"]))
    looks: dict[str, dict[str, Any]] = {}
    for ax, (about, _rows) in zip(sheet.panels([2.0] * len(panels), 1.7, sharey=True), panels, strict=True):
        key, cue = about["key"], about["cue"]
        of_set = rows_at(table, {name: about[name] for name in ("dataset", "cue_set")})
        for name, runs in _methods(style, of_set[of_set["measure"] != "diagonal"], key, bearing):
            if cue in set(runs["measure"]) and (name in looks or len(looks) < len(LOOKS)):
                look = looks.setdefault(name, LOOKS[len(looks) % len(LOOKS)])
                sheet.marks[name] = _draw_lead(ax, controls.learned_runs(runs), key, cue, look)
        ax.axhline(0, zorder=0, **DASHED)
        ax.set(xlabel=key_in_words(key), ylabel=f"lead of {shortened(cue)} (points)")
        if len(panels) > 1:
            ax.set_title(f"{style.titles[about['dataset']]}, {about['cue_set'].replace('_', ' ')}")
    if len(looks) == len(LOOKS):
        sheet.text(f"At most {len(LOOKS)} lines are drawn. The table has all.")
    return sheet.finished()


def _methods(
    style: Style, runs: pd.DataFrame, key: str, bearing: Bearing
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each architecture, at each combination of the other swept keys that bear on it."""
    keys_of = {tuple(model[name] for name in SUBJECT): model["keys"] for model in bearing}
    for subject, rows in points(runs, SUBJECT):
        name = subject["architecture"]
        for point, own in points(rows, [other for other in keys_of[tuple(subject.values())] if other != key]):
            yield (
                ", ".join(filter(None, [shortened(style.architecture(name), 40), in_words(point, name)])),
                own,
            )


def _draw_lead(ax: Axes, runs: pd.DataFrame, key: str, cue: str, look: dict[str, Any]) -> Any:
    by_run = runs.pivot_table("accuracy", [key, "seed"], "measure")
    leads = 100 * pd.Series([lead(cue, row) for row in by_run.to_dict("records")], by_run.index)
    spread = leads.groupby(key).agg(["mean", "min", "max"])
    ax.fill_between(spread.index, spread["min"], spread["max"], color=look["color"], **BAND)
    (line,) = ax.plot(np.asarray(spread.index), spread["mean"].to_numpy(), markeredgewidth=0, ms=3.5, **look)
    return line
