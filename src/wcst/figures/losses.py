"""A logarithmic colour scale for losses, with a colour of its own for what is beyond it."""

import math
from dataclasses import dataclass

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from wcst.figures.sheet import Sheet

COLORS = matplotlib.colormaps["viridis"].with_extremes(over="#F4C7D9")
_LOWEST, _HIGHEST = -3, 3  # Powers of ten.
_LEVELS = 19


@dataclass(frozen=True)
class LossScale:
    """From one power of ten to another."""

    lowest: int
    highest: int
    overflows: bool = False

    @classmethod
    def of(cls, losses: np.ndarray) -> "LossScale":
        """The narrowest that holds these losses, so that they use all its colours."""
        powers = np.log10(np.clip(losses, 10.0**_LOWEST, None))
        highest = math.ceil(min(max(np.nanmax(powers), _LOWEST + 1), _HIGHEST))
        lowest = math.floor(min(np.nanmin(powers), highest - 1))
        return cls(lowest, highest, bool(np.nanmax(powers) > highest))

    @property
    def norm(self) -> Normalize:
        """A new one each time, since a colour bar may change it."""
        return Normalize(self.lowest, self.highest)

    @property
    def top(self) -> float:
        """The height at which a loss that is off the scale is drawn."""
        return self.highest + 0.25

    def log_grid(self, rows: pd.DataFrame, column: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """x, y and the logarithm of the loss, which is finite even where the loss overflowed."""
        grid = rows.pivot(index="y", columns="x", values=column)
        heights = np.log10(grid.to_numpy().clip(10.0**self.lowest, 10.0**self.top))
        x, y = np.meshgrid(grid.columns, grid.index)
        return x, y, heights

    def contours(self, ax: Axes, rows: pd.DataFrame, column: str) -> None:
        levels = np.linspace(self.lowest, self.highest, _LEVELS)
        ax.contourf(*self.log_grid(rows, column), levels, cmap=COLORS, norm=self.norm, extend="both")

    def color_bar(self, sheet: Sheet, label: str) -> None:
        powers = range(self.lowest, self.highest + 1)
        names = [f"{10.0**power:g}" for power in powers]
        if self.lowest == _LOWEST:
            names[0] = f"≤{names[0]}"
        bar = sheet.color_bar(
            ScalarMappable(self.norm, COLORS), label, extend="max" if self.overflows else "neither"
        )
        bar.set_ticks(list(powers), labels=names)
