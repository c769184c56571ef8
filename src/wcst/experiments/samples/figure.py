"""Pictures from each cell of two cues, with the diagonal framed (the paper's Figure 2)."""

import base64
import io

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from wcst.figures.sheet import Sheet, name_ticks
from wcst.figures.style import Style

TITLE = "Samples"
CAPTION = (
    "Images from each cell of two cues. The framed cells are the diagonal, on which both give one label."
)

_SIDE = 0.43


def draw(style: Style, table: pd.DataFrame, dataset: str) -> Figure:
    sheet = Sheet(style)
    (ax,) = sheet.panels([1], 3, square=True)
    for (row, column), cell in table.groupby(["row", "column"]):
        for place, png in enumerate(cell["png"]):
            left, top = column - _SIDE + place % 2 * _SIDE, row - _SIDE + place // 2 * _SIDE
            extent = (left + 0.01, left + _SIDE - 0.01, top + _SIDE - 0.01, top + 0.01)
            ax.imshow(Image.open(io.BytesIO(base64.b64decode(png))), extent=extent, interpolation="none")
    rows, columns = (table.groupby(axis)[f"{axis}_name"].first() for axis in ("row", "column"))
    count = max(rows.index.max(), columns.index.max()) + 1
    for label in range(count):
        frame = Rectangle((label - 0.47, label - 0.47), 0.94, 0.94, fill=False, color="#E69F00", linewidth=2)
        sheet.marks["the diagonal"] = ax.add_patch(frame)
    for axis, names in ((ax.yaxis, rows), (ax.xaxis, columns)):
        name_ticks(axis, names.reindex(range(count), fill_value="").tolist())
    ax.set(xlim=(-0.52, count - 0.48), ylim=(count - 0.48, -0.52))
    ax.set(xlabel=table["column_cue"].iloc[0], ylabel=table["row_cue"].iloc[0])
    ax.set_title(style.titles[dataset], weight="bold")
    ax.spines[:].set_visible(False)
    return sheet.finished()
