"""A control: the diagonal accuracy on a clean test set, and on one that holds training pictures."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from wcst.experiments import controls
from wcst.experiments.leak.summary import NEAR_PERFECT
from wcst.experiments.marks import name_unlearned, with_failures
from wcst.figures.panels import DASHED, of_dataset, seed_bars
from wcst.figures.sheet import Sheet, name_ticks
from wcst.figures.style import GREY, Style

TITLE = "Control: a leaking test set"
CAPTION = (
    "A control that no other result uses. The same models are scored on diagonal test images, then with a "
    "share of those replaced by training images. Unless the study sets it, that is the share which the "
    "data's copies would cause if files were split one by one; for UTKFace, with the copies in crop_part1. "
    "A leak closes at most its own share of the gap to 100%, so what matters is whether that reaches the "
    "dashed line."
)


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    sheet = Sheet(style)
    sheet.heading("Control: a planted leak")
    for ax, found in zip(sheet.panels([2] * len(summary), 0.6), summary.itertuples(), strict=True):
        rows = of_dataset(found.dataset, table).sort_values("share", kind="stable")
        seed_bars(sheet, ax, controls.learned_runs(rows), "test", color=GREY)
        names = f"clean: {found.clean:.1%}", f"with {found.share:.1%} leaked: {found.leaked_control:.1%}"
        name_ticks(ax.yaxis, names)
        sheet.marks[f"{NEAR_PERFECT:.0%}"] = ax.axvline(NEAR_PERFECT, **DASHED)
        title = with_failures(f"{style.titles[found.dataset]}\n{_finding(found)}", controls.tally_runs(rows))
        ax.set(title=title, xlabel="diagonal accuracy (%)")
    name_unlearned(sheet, table)
    return sheet.finished()


def _finding(found: Any) -> str:
    goal = f"{NEAR_PERFECT:.0%}"
    if found.clean >= NEAR_PERFECT:
        return f"reaches {goal} without a leak"
    if found.at_most >= NEAR_PERFECT:
        return f"this leak could explain {goal}"
    return (
        f"this leak gives at most {found.at_most:.1%};\n{goal} would take a leak of {found.share_needed:.0%}"
    )
