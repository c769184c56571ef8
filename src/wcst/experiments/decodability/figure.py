"""What a linear probe reads before and after training, beside what the model uses."""

import pandas as pd
from matplotlib.figure import Figure

from wcst.experiments import controls
from wcst.experiments.marks import name_unlearned, with_failures
from wcst.figures.panels import of_dataset, panels, seed_bars, strips
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style

TITLE = "Unlearned, or only unused?"
CAPTION = (
    "The accuracy of a linear probe on the last hidden layer. Before training it is a forecast of the "
    "preference. After training it is what retraining only the last layer would recover. Used is what the "
    "model's own outputs score. Dots are seeds, and whiskers ± σ."
)

_TITLES = {"before": "probe before training", "after": "probe after training", "used": "used by the model"}


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    sheet = Sheet(style)
    for dataset, rows in strips(sheet, table):
        for ax, stage, runs in panels(sheet, rows, "stage", 0.7, 0.2 * rows["cue"].nunique()):
            seed_bars(sheet, ax, controls.learned_runs(runs), "cue")
            ax.set_title(with_failures(_TITLES[stage], controls.tally_runs(runs)))
        correlation = of_dataset(dataset, summary)["rank_correlation"].iloc[0]
        shown = "none, as one side is level" if pd.isna(correlation) else f"{correlation:.2f}"
        sheet.text(f"Rank correlation between the first panel and the last: {shown}")
        name_unlearned(sheet, rows)
    return sheet.finished()
