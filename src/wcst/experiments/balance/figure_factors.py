"""Heat maps of what goes with the label, with each class, and with each other factor."""

import pandas as pd
from matplotlib.figure import Figure

from wcst.figures.heatmaps import CELL_WIDTH, NAMES_WIDTH, heatmaps, score_bar
from wcst.figures.panels import strips
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style

TITLE = "What else rides along?"
CAPTION = (
    "Mutual information adjusted for chance, from 0 (none) to 1 (one fixes the other), between the label "
    "and each factor, including those measured from the images. A dark cell in a column named diagonal is a "
    "shortcut on offer in training. The second map shows each pair of factors in the data as it comes. "
    "Nothing is scored against itself. Only the strongest factors and the first classes are drawn where "
    "there are too many for the width; the table has all."
)

_MOST_FACTORS, _MOST_CLASSES = 16, 6


def draw(style: Style, table: pd.DataFrame) -> Figure:
    sheet, across = Sheet(style), max(2, int((style.width * 8 / style.font_size - NAMES_WIDTH) / CELL_WIDTH))
    for _, rows in strips(sheet, table):
        scores = rows[rows["against"] == "label"].groupby("second")["adjusted"].max()
        factors = scores.sort_values(ascending=False, kind="stable").index[: min(across, _MOST_FACTORS)]
        maps = {"against the label": _against(rows, across), "each pair, as it comes": _pairs(rows, factors)}
        heatmaps(sheet, {title: matrix.reindex(factors) for title, matrix in maps.items() if matrix.size})
        if len(factors) < len(scores):
            sheet.text(f"The {len(factors)} strongest of {len(scores)} factors.")
    score_bar(sheet, "mutual information, adjusted for chance")
    return sheet.finished()


def _against(rows: pd.DataFrame, across: int) -> pd.DataFrame:
    scores, raw = rows[rows["against"] == "label"], rows[rows["part"] == "as it comes"]
    parts, lines = scores.groupby(["part", "cue_set", "first"], sort=False, dropna=False), {}
    for (part, cue_set, label), found in parts:
        name = f"diagonal: {cue_set}".replace("_", " ") if part == "diagonal" else f"{label}, as it comes"
        lines[name] = found
        if part != "diagonal":
            classes = list(raw[raw["against"] == "class"].groupby("first", sort=False))
            most = min(_MOST_CLASSES, max(0, across - parts.ngroups))
            lines |= {f"class {name}": own for name, own in classes[:most]}
    return pd.DataFrame({name: found.set_index("second")["adjusted"] for name, found in lines.items()})


def _pairs(rows: pd.DataFrame, factors: pd.Index) -> pd.DataFrame:
    raw = rows[(rows["part"] == "as it comes") & (rows["against"] == "pair")]
    pairs = raw.pivot(index="first", columns="second", values="adjusted")
    known = [name for name in factors if name in pairs.index or name in pairs.columns]
    square = pairs.reindex(index=known, columns=known)
    return square.fillna(square.T)
