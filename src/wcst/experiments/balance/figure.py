"""Opportunity beside choice, cue by cue."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from wcst.experiments import controls
from wcst.experiments.marks import name_unlearned, with_failed_models
from wcst.figures.panels import of_dataset, strips
from wcst.figures.sheet import Sheet, name_ticks
from wcst.figures.style import Style, mark

TITLE = "Opportunity beside choice"
CAPTION = (
    "What a cue offers does not say whether a model takes it. Opportunity is how much the cue tells about "
    "the label in training, as normalised mutual information (NMI): a perfect cue scores 1. Choice, shown "
    "unless the study is a sweep, is the cue's unbiased accuracy, as the mean over the models. One that no "
    "model reads scores one over the number of classes. The figure balance_factors has the data as it comes."
)


def draw(style: Style, summary: pd.DataFrame, preference: pd.DataFrame | None = None) -> Figure:
    sheet, diagonals = Sheet(style), summary[(summary["part"] == "diagonal") & (summary["origin"] == "cue")]
    first_set = diagonals.groupby("dataset")["cue_set"].transform("first")
    for dataset, rows in strips(sheet, diagonals[diagonals["cue_set"] == first_set], by_set=True):
        offered = rows.set_index("factor")["nmi"]
        colors = {cue: style.color(dataset, cue) for cue in style.cues[dataset] if cue in offered}
        axes = sheet.panels([1] if preference is None else [1, 1], 0.13 * len(colors), sharey=True)
        _bars(axes[0], offered, colors)
        axes[0].set(title="Opportunity", xlabel="NMI with the label in training")
        if preference is not None:
            runs = of_dataset(dataset, preference[preference["cue_set"] == rows["cue_set"].iloc[0]])
            _choice(sheet, axes[1], runs, colors)
        name_ticks(axes[0].yaxis, list(colors))
        axes[0].set_ylim(len(colors) - 0.5, -0.5)
    return sheet.finished()


def _bars(ax: Axes, values: pd.Series, colors: dict[str, str]) -> None:
    ax.barh(range(len(colors)), values.reindex(list(colors)), height=0.7, color=list(colors.values()))
    ax.set(xlim=(0, 1.05), xticks=[0, 0.5, 1])
    ax.tick_params(axis="y", length=0)


def _choice(sheet: Sheet, ax: Axes, runs: pd.DataFrame, colors: dict[str, str]) -> None:
    by_model = controls.learned_runs(runs).groupby(["measure", "architecture"])["accuracy"].mean().unstack()
    _bars(ax, by_model.mean(axis=1), colors)
    if by_model.shape[1] > 1:
        dots = by_model.reindex(list(colors))
        ax.plot(dots, range(len(colors)), "o", color="black", markerfacecolor="white", markeredgewidth=0.5)
        sheet.marks["an architecture"] = mark("o", markerfacecolor="white", markersize=3)
    ax.set(title=with_failed_models("Choice", sheet.style, runs), xlabel="accuracy (%)")
    ax.xaxis.set_major_formatter(PercentFormatter(1, symbol=""))
    name_unlearned(sheet, runs)
