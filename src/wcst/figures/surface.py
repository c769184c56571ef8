"""The loss around each solution, in 3D and as contours (the paper's Figure 4)."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from wcst.figures import losses
from wcst.figures.panels import bands, mark_controls
from wcst.figures.style import Style
from wcst.titles import shortened


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    figure, strips = bands(style, table[table["repeat"] == 0], 3.6)
    for strip, dataset, rows in strips:
        cues = rows["cue"].unique()
        grid = strip.add_gridspec(2, len(cues))
        for place, cue in enumerate(cues):
            surface = rows[rows["cue"] == cue]
            repeats = summary[(summary["dataset"] == dataset) & (summary["cue"] == cue)]
            solid = strip.add_subplot(grid[0, place], projection="3d")
            colors = {"cmap": losses.COLORS, "norm": losses.SCALE, "linewidth": 0, "antialiased": False}
            solid.plot_surface(*losses.log_grid(surface, "loss"), **colors, rasterized=True)
            solid.set(zlim=(losses.LOWEST, losses.OFF_SCALE), xticks=[], yticks=[], zticks=[])
            solid.view_init(elev=18)
            solid.set_title(shortened(cue), color=style.color(dataset, cue))

            flat = strip.add_subplot(grid[1, place], aspect="equal")
            losses.contours(flat, surface, "loss")
            radii = repeats["flat_radius"]
            flat.add_artist(Circle((0, 0), radii.iloc[0], fill=False, color="white", linewidth=0.6, ls="--"))
            spread = f" ± {radii.std():.2f}" if len(repeats) > 1 else ""
            flat.set(title=f"flat radius {radii.mean():.2f}{spread}", xlabel="direction 1")
            flat.set_ylabel("" if place else "direction 2")
        losses.color_bar(strip, strip.axes, "diagonal loss")
        mark_controls(strip, summary[summary["dataset"] == dataset])
    return figure
