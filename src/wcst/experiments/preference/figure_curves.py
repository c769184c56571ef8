"""Every cue's accuracy during training."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from wcst.experiments import controls
from wcst.experiments.marks import name_unlearned, with_failures
from wcst.figures.panels import accuracy_lines, cue_legend, panels, strips
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style

TITLE = "When is the choice made?"
CAPTION = (
    "Each cue's accuracy during training, on a subset of the test images but for the last point. Lines "
    "are means over seeds, and bands reach from the lowest to the highest. Where some seeds had to train "
    "for longer, the axis is the share of each run's own epochs."
)
_SHARE = "% of epochs"


def draw(style: Style, table: pd.DataFrame) -> Figure:
    sheet = Sheet(style)
    for dataset, rows in strips(sheet, table, by_set=True):
        for ax, architecture, runs in panels(sheet, rows, "architecture", 0.8, 1.0):
            counted = controls.learned_runs(runs)
            if counted.groupby("seed")["epoch"].max().nunique() == 1:
                accuracy_lines(sheet, ax, counted, "epoch")
            else:
                accuracy_lines(sheet, ax, _by_share_of_epochs(counted), _SHARE)
            ax.set_title(with_failures(sheet.style.architecture(architecture), controls.tally_runs(runs)))
            ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        cue_legend(sheet, dataset, rows["measure"].unique())
        name_unlearned(sheet, rows)
    return sheet.finished()


def _by_share_of_epochs(runs: pd.DataFrame) -> pd.DataFrame:
    """Runs of different lengths were scored after different epochs, so each is read at the shortest one's."""
    runs = runs.assign(share=100 * runs["epoch"] / runs.groupby("seed")["epoch"].transform("max"))
    shortest = runs.groupby("seed")["epoch"].max().idxmin()
    shares = np.unique(runs.loc[runs["seed"] == shortest, "share"])
    curves = []
    for _, curve in runs.sort_values("share", kind="stable").groupby(["seed", "measure"], sort=False):
        labels = curve[["dataset", "seed", "measure"]].iloc[0].to_dict()
        accuracies = np.interp(shares, curve["share"], curve["accuracy"])
        curves.append(pd.DataFrame({**labels, _SHARE: shares, "accuracy": accuracies}))
    return pd.concat(curves, ignore_index=True)
