"""The loss around each solution, in 3D and as contours (the paper's Figure 4)."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from wcst.experiments import controls
from wcst.experiments.marks import name_faults, with_failures
from wcst.figures.losses import COLORS, LossScale
from wcst.figures.panels import of_dataset, strips
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style, mark
from wcst.figures.titles import shortened

TITLE = "Loss surfaces"
CAPTION = (
    "The diagonal loss around a solution biased to each cue, along two random directions, 1 and 2, for the "
    "first repeat and on one logarithmic scale. A wider dark floor is a flatter solution. The flat radius "
    "is how far such a direction leads before the loss has risen by a set amount, as a median over "
    "directions: the title has its mean over repeats, and the dashed circle the first repeat's. Pink is off "
    "the scale."
)


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    sheet, first_repeat = Sheet(style), table[table["repeat"] == 0]
    scale = LossScale.of(first_repeat["loss"].to_numpy())
    for dataset, rows in strips(sheet, first_repeat):
        cues, found = rows["cue"].unique(), of_dataset(dataset, summary)
        for flat, cue in zip(sheet.panels([0.75] * len(cues), 1.0, True, square=True), cues, strict=True):
            surface, repeats = rows[rows["cue"] == cue], found[found["cue"] == cue]
            _in_three_dimensions(flat, surface, scale)
            scale.contours(flat, surface, "loss")
            first_radius = repeats["flat_radius"].iloc[0]
            flat.add_artist(Circle((0, 0), first_radius, fill=False, color="white", linewidth=0.6, ls="--"))
            title = f"{shortened(cue)}\n{_summed_up(controls.passed(repeats)['flat_radius'])}"
            flat.set_title(with_failures(title, controls.tally(repeats)), y=2.0)
            flat.set(xlabel="direction 1", ylabel="direction 2")
        name_faults(sheet, found)
    scale.color_bar(sheet, "diagonal loss")
    over_repeats = ", as mean ± σ" if summary["repeat"].nunique() > 1 else ""
    sheet.text(f"Under each cue's name is its flat radius{over_repeats}.")
    sheet.marks["the first repeat's flat radius"] = mark(linestyle="--")
    return sheet.finished()


def _in_three_dimensions(flat: Axes, surface: pd.DataFrame, scale: LossScale) -> None:
    """Above its contours, which have the numbers."""
    solid: Any = flat.inset_axes((0, 1.15, 0.9, 0.9), projection="3d", facecolor="none")
    colors = {"cmap": COLORS, "norm": scale.norm, "linewidth": 0, "antialiased": False}
    solid.plot_surface(*scale.log_grid(surface, "loss"), **colors, rasterized=True)
    solid.set(zlim=(scale.lowest, scale.top), xticks=[], yticks=[], zticks=[])
    solid.view_init(elev=18)
    for axis, name in ((solid.xaxis, "dir. 1"), (solid.yaxis, "dir. 2"), (solid.zaxis, "log loss")):
        axis.set_label_text(name, size="small")
        axis.labelpad = -15


def _summed_up(radii: pd.Series) -> str:
    if np.isinf(radii).any():
        return "off the scale"
    return f"{radii.mean():.2f}" + (f" ± {radii.std():.2f}" if len(radii) > 1 else "")
