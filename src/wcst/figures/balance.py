"""Opportunity beside choice, cue by cue."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from wcst.figures.panels import accuracy_axis, bands, name_ticks, seed_bar
from wcst.figures.style import Style
from wcst.titles import architecture_title

_HATCHES = ("", "////", "....", "xxxx", "\\\\\\\\", "oo")


def draw(style: Style, summary: pd.DataFrame, preference: pd.DataFrame | None = None) -> Figure:
    diagonals = summary[(summary["part"] == "diagonal") & (summary["origin"] == "cue")]
    first_set = diagonals.groupby("dataset")["cue_set"].transform("first")
    figure, strips = bands(style, diagonals[diagonals["cue_set"] == first_set], 2.5, by_set=True)
    for strip, dataset, rows in strips:
        cues = [cue for cue in style.cues[dataset] if cue in set(rows["factor"])]
        axes = strip.subplots(1, 1 if preference is None else 2, squeeze=False)[0]
        raw = summary[(summary["dataset"] == dataset) & (summary["part"] == "as it comes")]
        label = raw["label"].iloc[0]
        series = {
            f"as it comes (label: {label})": pd.concat(
                [raw.set_index("factor")["nmi"], pd.Series({label: 1.0})]
            ),
            "on the diagonal": rows.set_index("factor")["nmi"],
        }
        _grouped_bars(axes[0], style, dataset, cues, series)
        axes[0].set(title="Opportunity", ylabel="NMI with the label", ylim=(0, 1.05))
        if preference is not None:
            runs = preference[
                (preference["dataset"] == dataset) & (preference["cue_set"] == rows["cue_set"].iloc[0])
            ]
            series = {
                architecture_title(str(name)): part.set_index("measure")["accuracy"]
                for name, part in runs.groupby("architecture", sort=False)
            }
            _grouped_bars(axes[1], style, dataset, cues, series)
            accuracy_axis(axes[1])
            axes[1].set(title="Choice", ylabel="accuracy")
    return figure


def _grouped_bars(
    ax: Axes, style: Style, dataset: str, cues: list[str], series: dict[str, pd.Series]
) -> None:
    width = 0.8 / len(series)
    hatches = np.resize(_HATCHES, len(series))
    for number, (values, hatch) in enumerate(zip(series.values(), hatches, strict=True)):
        for place, cue in enumerate(cues):
            look = {"color": style.color(dataset, cue), "hatch": hatch, "edgecolor": "white"}
            seed_bar(ax, place - 0.4 + (number + 0.5) * width, values[values.index == cue], width, **look)
    name_ticks(ax, cues, room=48)
    keys = [Patch(facecolor="0.5", edgecolor="white", hatch=hatch) for hatch in hatches]
    ax.legend(keys, list(series), loc="upper center", bbox_to_anchor=(0.5, -0.18), ncols=3, columnspacing=1)
