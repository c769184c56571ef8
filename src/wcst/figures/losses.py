"""One logarithmic colour scale for losses, with a colour of its own for what is beyond it."""

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from wcst.figures.sheet import Sheet

LOWEST, HIGHEST = -3, 3
"""Powers of ten."""
OFF_SCALE = HIGHEST + 0.25
COLORS = matplotlib.colormaps["viridis"].with_extremes(over="#F4C7D9")
SCALE = Normalize(LOWEST, HIGHEST)


def log_grid(rows: pd.DataFrame, column: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """x, y and the logarithm of the loss, which is finite even where the loss overflowed."""
    grid = rows.pivot(index="y", columns="x", values=column)
    heights = np.log10(grid.to_numpy().clip(10.0**LOWEST, 10.0**OFF_SCALE))
    x, y = np.meshgrid(grid.columns, grid.index)
    return x, y, heights


def contours(ax: Axes, rows: pd.DataFrame, column: str) -> None:
    levels = np.linspace(LOWEST, HIGHEST, 19)
    ax.contourf(*log_grid(rows, column), levels, cmap=COLORS, norm=SCALE, extend="both")


def color_bar(sheet: Sheet, label: str) -> None:
    powers = range(LOWEST, HIGHEST + 1)
    # A scale of its own, which a colour bar may change.
    bar = sheet.color_bar(ScalarMappable(Normalize(LOWEST, HIGHEST), COLORS), label, extend="max")
    bar.set_ticks(list(powers), labels=[f"{'≤' * (power == LOWEST)}{10.0**power:g}" for power in powers])
