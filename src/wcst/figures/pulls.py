"""Each cue's opportunity beside its pull on an audited model."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wcst.figures.style import GREY, Style
from wcst.titles import shortened

VERDICTS = {"shortcut": "#D55E00", "undecided": "#E69F00", "clear": "#009E73"}
_MOST_CUES = 20


def draw(style: Style, cues: pd.DataFrame, band: list[float]) -> Figure:
    """`band` lies between the thresholds of a shortcut and of a clear cue."""
    cues = cues.head(_MOST_CUES)
    if cues.empty:
        return notice(style, "No cue was examined.")
    figure = style.figure(1.1 + 0.3 * len(cues))
    left, right = figure.subplots(1, 2, sharey=True)
    places = np.arange(len(cues))
    left.barh(places, cues["opportunity"].astype(float), 0.55, color=GREY)
    if cues["opportunity"].isna().all():
        left.text(0.5, 0.5, "no training rows were given", ha="center", va="center", transform=left.transAxes)
    left.set(title="Opportunity: in the training rows", xlabel="what the cue tells of the label", xlim=(0, 1))
    name_rows(left, cues["cue"].tolist())
    right.axvspan(band[0], band[1], color="0.92", linewidth=0)
    for place, cue in zip(places, cues.itertuples(), strict=True):
        right.plot([cue.low, cue.high], [place, place], color=VERDICTS[cue.verdict], linewidth=2)
        right.plot(cue.pull, place, "o", color=VERDICTS[cue.verdict], markersize=6, clip_on=False)
        right.annotate(cue.verdict, (1.02, place), xycoords=right.get_yaxis_transform(), va="center")
    right.set(title="Choice: in the held-out rows", xlabel="its pull on the predictions", xlim=(0, 1))
    return figure


def name_rows(ax: Axes, names: list[object], room: int = 24) -> None:
    ax.set_yticks(range(len(names)), [shortened(str(name), room) for name in names])
    ax.set_ylim(len(names) - 0.5, -0.5)


def notice(style: Style, words: str) -> Figure:
    figure = style.figure(0.6)
    figure.text(0.5, 0.5, words, ha="center", va="center")
    return figure
