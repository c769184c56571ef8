"""The favourite cue's lead under each pairing of classes."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wcst.experiments import controls
from wcst.experiments.marks import name_unlearned, with_failed_models
from wcst.experiments.points import in_words, points
from wcst.experiments.ranking import lead, ranked
from wcst.experiments.statistics import accuracies
from wcst.figures.panels import DASHED
from wcst.figures.sheet import Sheet, name_ticks
from wcst.figures.style import Style, mark
from wcst.figures.titles import shortened

TITLE = "Does the pairing of classes matter?"
CAPTION = (
    "How far the favourite cue is ahead of the next, by which classes met on the diagonal. Each dot is a "
    "pairing, in the same order for every model, and its line spans the seeds that had it. Left of the "
    "dashed line another cue came first. Dots that lie further apart than their lines are long differ by "
    "more than their seeds do. The table names each pairing's classes."
)


def draw(style: Style, table: pd.DataFrame) -> Figure:
    sheet, (point, at_point) = Sheet(style), next(points(table))
    sets = [rows for _, rows in at_point.groupby(["dataset", "cue_set"], sort=False)]
    height = 0.25 * max(2, at_point["architecture"].nunique())
    for ax, rows in zip(sheet.panels([2] * len(sets), height), sets, strict=True):
        dataset, cue_set = rows.iloc[0][["dataset", "cue_set"]]
        favourite = ranked(controls.learned_runs(rows).groupby("measure")["accuracy"].mean().to_dict())[0]
        names = []
        for row, (architecture, runs) in enumerate(rows.groupby("architecture", sort=False)):
            leads = _leads(controls.learned_runs(runs), favourite)
            _pairings(sheet, ax, leads, row, rows["pairing"].max() + 1, style.color(dataset, favourite))
            names.append(style.architecture(str(architecture)))
        name_ticks(ax.yaxis, names)
        sheet.marks["a tie"] = ax.axvline(0, **DASHED)
        title = style.titles[dataset] + ("" if cue_set == "all" else f", {cue_set.replace('_', ' ')}")
        ax.set_title(with_failed_models(f"{title}: {shortened(favourite)}", style, rows))
        ax.set(xlabel="lead over the next cue (points)", ylim=(len(names) - 0.5, -0.5))
    if point:
        sheet.text(f"At the sweep's first point: {in_words(point)}.")
    name_unlearned(sheet, at_point)
    return sheet.finished()


def _leads(runs: pd.DataFrame, cue: str) -> pd.DataFrame:
    """Each pairing's `mean`, `min` and `max` over its seeds, in points."""
    by_seed = accuracies(runs, "seed").apply(lambda scores: 100 * lead(cue, scores.to_dict()), axis=1)
    return by_seed.groupby(runs.groupby("seed")["pairing"].first()).agg(["mean", "min", "max"])


def _pairings(sheet: Sheet, ax: Axes, leads: pd.DataFrame, row: int, count: int, color: str) -> None:
    heights = row + 0.7 * ((leads.index.to_numpy() + 0.5) / count - 0.5)
    ax.hlines(heights, leads["min"], leads["max"], color=color, linewidth=0.7)
    ax.plot(leads["mean"], heights, "o", color=color, markeredgewidth=0)
    if row % 2:
        ax.axhspan(row - 0.5, row + 0.5, color="0.95", linewidth=0, zorder=0)
    sheet.marks["a pairing"] = mark("o")
    if np.any(leads["min"] < leads["max"]):
        sheet.marks["its lowest to highest seed"] = mark(linestyle="-")
