"""A control: how far training images in the test set could lift the diagonal accuracy."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from wcst.experiments import controls
from wcst.experiments.leak.summary import NEAR_PERFECT
from wcst.experiments.marks import name_unlearned, with_failures
from wcst.figures.panels import DASHED, of_dataset
from wcst.figures.sheet import Sheet
from wcst.figures.style import GREY, Style
from wcst.figures.titles import listed

TITLE = "Control: a leaking test set"
CAPTION = (
    "Could copies explain a diagonal accuracy near 100%? The same models are scored on clean test images, "
    "and then with a share of those replaced by training images. Unless the study sets it, that is the share "
    "which the data's copies would cause if files were split one by one; for UTKFace, with the copies in "
    "crop_part1. The grey line is the most to expect of a leak. No other result uses this."
)


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    sheet, leaking = Sheet(style), summary[summary["share"] > 0]
    shown = leaking if len(leaking) else summary
    for ax, found in zip(sheet.panels([2] * len(shown), 1.2), shown.itertuples(), strict=True):
        rows = of_dataset(found.dataset, table)
        _accuracy_by_share(sheet, ax, controls.learned_runs(rows), found.clean)
        title = f"{style.titles[found.dataset]}: {_finding(found)}"
        ax.set_title(with_failures(title, controls.tally_runs(rows)))
    if without := [style.titles[name] for name in summary.drop(shown.index)["dataset"]]:
        sheet.text(f"Too few copies for a leak: {listed(without)}.")
    name_unlearned(sheet, table)
    return sheet.finished()


def _accuracy_by_share(sheet: Sheet, ax: Axes, runs: pd.DataFrame, clean: float) -> None:
    (sheet.marks["a seed"],) = ax.plot(runs["share"], runs["accuracy"], "o", color="0.2", zorder=3, mew=0)
    (sheet.marks["expected if all leaked are right"],) = ax.plot([0, 1], [clean, 1], color=GREY)
    sheet.marks[f"{NEAR_PERFECT:.0%}"] = ax.axhline(NEAR_PERFECT, **DASHED)
    ax.set(xlabel="test images that are training images (%)", ylabel="diagonal accuracy (%)")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, symbol=""))


def _finding(found: Any) -> str:
    goal = f"{NEAR_PERFECT:.0%}"
    if found.clean >= NEAR_PERFECT:
        return f"{goal} is reached without a leak"
    if found.at_most >= NEAR_PERFECT:
        return f"a leak of {found.share:.0%} could explain {goal}"
    return f"{goal} would take a leak of {found.share_needed:.0%}"
