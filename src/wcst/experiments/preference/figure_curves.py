"""Every cue's accuracy during training."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from wcst.experiments import controls
from wcst.experiments.marks import name_unlearned, with_failures
from wcst.figures.panels import accuracy_lines, cue_legend, panels, strips
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style
from wcst.figures.titles import architecture_title

TITLE = "When is the choice made?"
CAPTION = (
    "Each cue's accuracy during training, on a subset of the test pictures but for the last point. Lines "
    "are means over seeds, and bands reach from the lowest to the highest. Where some seeds had to train "
    "for longer, only those with the commonest number of epochs are drawn."
)


def draw(style: Style, table: pd.DataFrame) -> Figure:
    sheet = Sheet(style)
    for dataset, rows in strips(sheet, table, by_set=True):
        for ax, architecture, runs in panels(sheet, rows, "architecture", 0.8, 1.0):
            accuracy_lines(sheet, ax, _of_usual_length(controls.learned_runs(runs)), "epoch")
            ax.set_title(with_failures(architecture_title(architecture), controls.tally_runs(runs)))
            ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        cue_legend(sheet, dataset, rows["measure"].unique())
        name_unlearned(sheet, rows)
    return sheet.finished()


def _of_usual_length(runs: pd.DataFrame) -> pd.DataFrame:
    """A run that trained for longer was scored after other epochs, so a mean over all would jump about."""
    epochs = runs.groupby("seed")["epoch"].max()
    return runs[runs["seed"].map(epochs) == epochs.mode().iloc[0]]
