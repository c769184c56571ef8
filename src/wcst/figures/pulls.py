"""Each cue's opportunity beside its pull on an audited model."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wcst.figures.sheet import Sheet, name_ticks
from wcst.figures.style import GREY, Style, mark

VERDICTS = {"shortcut": ("#D55E00", "D"), "undecided": ("#E69F00", "s"), "clear": ("#009E73", "o")}
_MOST_CUES = 20


def draw(style: Style, cues: pd.DataFrame, band: list[float]) -> Figure:
    """`band` lies between the thresholds of a shortcut and of a clear cue."""
    cues, sheet = cues.head(_MOST_CUES), Sheet(style)
    if cues.empty:
        return notice(style, "No cue was examined.")
    left, right = sheet.panels([0.95, 0.95], 0.25 * max(2, len(cues)), sharey=True)
    left.barh(range(len(cues)), cues["opportunity"].astype(float), 0.55, color=GREY)
    if cues["opportunity"].isna().all():
        left.text(
            0.5, 0.5, "no training rows\nwere given", ha="center", va="center", transform=left.transAxes
        )
    left.set(title="Opportunity: in the training rows", xlabel="what the cue tells of the label", xlim=(0, 1))
    for place, cue in enumerate(cues.itertuples()):
        color, marker = VERDICTS[cue.verdict]
        right.hlines(place, cue.low, cue.high, color=color, linewidth=1.5)
        (sheet.marks[cue.verdict],) = right.plot(cue.pull, place, marker, color=color, ms=5, clip_on=False)
    sheet.marks["95% interval"] = mark(linestyle="-", linewidth=1.5)
    sheet.marks["between the thresholds"] = right.axvspan(band[0], band[1], color="0.9", lw=0, zorder=0)
    right.set(title="Choice: in the held-out rows", xlabel="its pull on the predictions", xlim=(0, 1))
    for ax in (left, right):
        name_rows(ax, cues["cue"].tolist())
    return sheet.finished()


def name_rows(ax: Axes, names: list[object], most: int = 28) -> None:
    name_ticks(ax.yaxis, names, most=most)
    ax.set_ylim(len(names) - 0.5, -0.5)


def notice(style: Style, words: str) -> Figure:
    sheet = Sheet(style)
    sheet.text(words)
    return sheet.finished()
