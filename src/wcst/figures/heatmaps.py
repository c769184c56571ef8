"""Heat maps of scores from 0 to 1."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from wcst.figures.fonts import lettered
from wcst.files import atomic
from wcst.titles import shortened

_CELL_INCHES = (0.48, 0.3)


def heatmap(ax: Axes, matrix: pd.DataFrame, size: float = 8) -> AxesImage:
    """Draw the matrix with each score written in its cell. A missing score leaves its cell blank."""
    values = matrix.to_numpy(dtype=float, na_value=np.nan)
    image = ax.imshow(values, vmin=0, vmax=1, cmap="Blues", aspect="auto", interpolation="nearest")
    rows, columns = ([shortened(name) for name in names] for names in (matrix.index, matrix.columns))
    ax.set_xticks(range(len(columns)), columns, parse_math=False)
    if max(map(len, columns)) > 4:
        for name in ax.get_xticklabels():
            name.set(rotation=40, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(rows)), rows, parse_math=False)
    ax.tick_params(length=0)
    ax.grid(False)
    ax.spines[:].set_visible(False)
    for row, column in np.argwhere(~np.isnan(values)):
        value = values[row, column]
        colour = "white" if value > 0.6 else "black" if value >= 0.005 else "0.45"
        ax.text(
            column, row, f"{value:.2f}", ha="center", va="center", color=colour, size=size, in_layout=False
        )
    return image


def save_heatmaps(path: Path, matrices: Mapping[str, pd.DataFrame], scale: str) -> str | None:
    """Write titled heat maps side by side, with one colour bar named `scale`. Returns any advice on fonts."""
    widths = [max(matrix.shape[1] * _CELL_INCHES[0], 1.2) for matrix in matrices.values()]
    height = max(max(len(matrix) for matrix in matrices.values()) * _CELL_INCHES[1], 1.5)
    names = [name for matrix in matrices.values() for name in (*matrix.index, *matrix.columns)]
    margin = 0.4 + 0.08 * max(len(shortened(name)) for name in names)
    figure = Figure(
        (sum(widths) + margin * len(widths) + 1, height + 0.7 * margin + 0.5), layout="constrained"
    )
    axes = figure.subplots(1, len(widths), width_ratios=widths, squeeze=False)[0]
    for ax, (title, matrix) in zip(axes, matrices.items(), strict=True):
        image = heatmap(ax, matrix)
        ax.set_title(title, parse_math=False)
    figure.colorbar(image, ax=axes, label=scale, fraction=0.3 / figure.get_figwidth(), pad=0.01)
    with lettered(figure) as advice, atomic(path) as temporary:
        figure.savefig(temporary, dpi=150)
    return advice
