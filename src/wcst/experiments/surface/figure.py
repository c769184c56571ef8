"""The loss around each solution, as contours (the paper's Figure 4)."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from wcst.experiments import controls
from wcst.experiments.marks import name_faults, with_failures
from wcst.figures.losses import LossScale
from wcst.figures.panels import of_dataset, strips
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style, mark
from wcst.figures.titles import shortened

TITLE = "Loss surfaces"
CAPTION = (
    "A wider dark floor is a flatter solution. Each panel shows the diagonal loss around the first repeat's "
    "solution for one cue, along two random directions. The flat radius is how far such a direction leads "
    "before the loss has risen by a set amount, as a median over directions. The dashed circle and the "
    "number over it are its mean over the repeats. Pink is off the scale."
)


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    sheet, first_repeat = Sheet(style), table[table["repeat"] == 0]
    scale = LossScale.of(first_repeat["loss"].to_numpy())
    for dataset, rows in strips(sheet, first_repeat):
        cues, found = rows["cue"].unique(), of_dataset(dataset, summary)
        for ax, cue in zip(sheet.panels([0.6] * len(cues), 0.9, True, square=True), cues, strict=True):
            repeats = found[found["cue"] == cue]
            radii = controls.passed(repeats)["flat_radius"]
            scale.contours(ax, rows[rows["cue"] == cue], "loss")
            if np.isfinite(radii.mean()):
                ax.add_artist(Circle((0, 0), radii.mean(), fill=False, color="white", lw=0.7, ls="--"))
            ax.set_title(with_failures(f"{shortened(cue)}\n{_summed_up(radii)}", controls.tally(repeats)))
            ax.set(xlabel="direction 1", ylabel="direction 2")
        name_faults(sheet, found)
    scale.color_bar(sheet, "diagonal loss")
    over_repeats = ", as mean ± σ over the repeats" if summary["repeat"].nunique() > 1 else ""
    sheet.marks[f"flat radius, also under each name{over_repeats}"] = mark(linestyle="--")
    return sheet.finished()


def _summed_up(radii: pd.Series) -> str:
    if np.isinf(radii).any():
        return "off the scale"
    return f"{radii.mean():.2f}" + (f" ± {radii.std():.2f}" if len(radii) > 1 else "")
