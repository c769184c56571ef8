"""Heat maps of what goes with the label, with each class, and with each other factor."""

import pandas as pd
from matplotlib.figure import Figure

from wcst.figures.heatmaps import heatmap
from wcst.figures.style import Style

_MOST_FACTORS, _MOST_CLASSES = 16, 6


def draw(style: Style, table: pd.DataFrame) -> Figure:
    maps = {dataset: _maps(rows) for dataset, rows in table.groupby("dataset", sort=False)}
    heights = [1.9 + 0.17 * sum(map(len, both)) for both in maps.values()]
    figure = style.figure(sum(heights))
    strips = figure.subfigures(len(maps), squeeze=False, height_ratios=heights)[:, 0]
    for strip, (dataset, both) in zip(strips, maps.items(), strict=True):
        strip.suptitle(style.titles[str(dataset)], x=0.005, ha="left", weight="bold")
        axes = strip.subplots(2, height_ratios=[len(matrix) for matrix in both])
        for ax, matrix, title in zip(
            axes, both, ("against the label", "each pair, as it comes"), strict=True
        ):
            image = heatmap(ax, matrix, 0.75 * style.font_size)
            ax.set_title(title)
        strip.colorbar(image, ax=axes, label="mutual information, adjusted for chance", shrink=0.6, pad=0.02)
    return figure


def _maps(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    scores, raw = rows[rows["against"] == "label"], rows[rows["part"] == "as it comes"]
    strongest = scores.groupby("second")["adjusted"].max().sort_values(ascending=False, kind="stable")
    factors = strongest.index[:_MOST_FACTORS].tolist()

    lines = {}
    for (part, cue_set, label), found in scores.groupby(
        ["part", "cue_set", "first"], sort=False, dropna=False
    ):
        lines[f"diagonal: {cue_set}" if part == "diagonal" else f"{label}, as it comes"] = found
        if part != "diagonal":
            classes = list(raw[raw["against"] == "class"].groupby("first", sort=False))
            lines |= {f"class {name}": own for name, own in classes[:_MOST_CLASSES]}
    against = pd.DataFrame({name: found.set_index("second")["adjusted"] for name, found in lines.items()})

    pairs = raw[raw["against"] == "pair"].pivot(index="first", columns="second", values="adjusted")
    known = [name for name in factors if name in pairs.index or name in pairs.columns]
    square = pairs.reindex(index=known, columns=known)
    return against.reindex(factors).T, square.fillna(square.T)
