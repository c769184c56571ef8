"""Pictures from each cell of two cues, with the diagonal framed (the paper's Figure 2)."""

import base64
import io

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from wcst.figures.panels import name_ticks
from wcst.figures.style import Style
from wcst.titles import shortened

_SIDE = 0.43


def draw(style: Style, table: pd.DataFrame, dataset: str) -> Figure:
    figure = style.figure(4.6)
    ax = figure.subplots()
    for (row, column), cell in table.groupby(["row", "column"]):
        for place, png in enumerate(cell["png"]):
            left, top = column - _SIDE + place % 2 * _SIDE, row - _SIDE + place // 2 * _SIDE
            extent = (left + 0.01, left + _SIDE - 0.01, top + _SIDE - 0.01, top + 0.01)
            ax.imshow(Image.open(io.BytesIO(base64.b64decode(png))), extent=extent, interpolation="none")
    rows, columns = (table.groupby(axis)[f"{axis}_name"].first() for axis in ("row", "column"))
    count = max(rows.index.max(), columns.index.max()) + 1
    for label in range(count):
        ax.add_patch(
            Rectangle((label - 0.47, label - 0.47), 0.94, 0.94, fill=False, color="#E69F00", linewidth=3)
        )
    name_ticks(ax, columns.reindex(range(count), fill_value="").tolist(), room=60)
    ax.set_yticks(rows.index, [shortened(name) for name in rows])
    ax.set(xlim=(-0.52, count - 0.48), ylim=(count - 0.48, -0.52))
    ax.set(xlabel=table["column_cue"].iloc[0], ylabel=table["row_cue"].iloc[0])
    ax.set_title(f"{style.titles[dataset]}: the diagonal is framed", weight="bold")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return figure
