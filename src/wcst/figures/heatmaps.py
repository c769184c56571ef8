"""Heat maps of scores from 0 to 1."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import seaborn as sns
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from wcst.figures.fonts import lettered
from wcst.figures.sheet import Sheet, name_ticks
from wcst.figures.style import Style
from wcst.files import atomic

CELL_WIDTH, NAMES_WIDTH = 0.235, 1.25
_CELL_HEIGHT, _COLORS = 0.12, "Blues"


def heatmaps(sheet: Sheet, matrices: Mapping[str, pd.DataFrame]) -> None:
    """Titled matrices with the same rows, each score written in its cell. A missing one is left blank."""
    widths = [max(2, matrix.shape[1]) * CELL_WIDTH for matrix in matrices.values()]
    axes = sheet.panels(widths, _CELL_HEIGHT * max(map(len, matrices.values())), sharey=True)
    for ax, (title, matrix) in zip(axes, matrices.items(), strict=True):
        numbers = {"annot": True, "fmt": "z.2f", "annot_kws": {"size": 0.75 * sheet.style.font_size}}
        plain = {"xticklabels": False, "yticklabels": False, "cbar": False}
        sns.heatmap(matrix.astype(float), vmin=0, vmax=1, cmap=_COLORS, ax=ax, **numbers, **plain)
        ax.set_title(title)
    for ax, matrix in zip(axes, matrices.values(), strict=True):
        name_ticks(ax.xaxis, matrix.columns, 0.5)
        name_ticks(ax.yaxis, matrix.index, 0.5)


def score_bar(sheet: Sheet, label: str) -> None:
    sheet.color_bar(ScalarMappable(Normalize(0, 1), _COLORS), label)


def save_heatmaps(path: Path, matrices: Mapping[str, pd.DataFrame], scale: str) -> str | None:
    """Write titled heat maps side by side, with one colour bar named `scale`. Returns any advice on fonts."""
    width = 2 + sum(0.3 * (1 + matrix.shape[1]) for matrix in matrices.values())
    style = Style(max(width, 6), font_size=9, dpi=150, titles={}, cues={}, kinds={})
    with style.applied():
        sheet = Sheet(style)
        heatmaps(sheet, matrices)
        score_bar(sheet, scale)
        with lettered(figure := sheet.finished()) as advice, atomic(path) as temporary:
            figure.savefig(temporary, dpi=style.dpi)
    return advice
