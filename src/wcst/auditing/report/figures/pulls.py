"""Each cue's opportunity beside its pull on an audited model."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wcst.figures.sheet import Sheet, name_ticks
from wcst.figures.style import GREY, Style, mark

TITLE = "Opportunity beside choice"

VERDICTS = {
    "shortcut": ("#D55E00", "D"),
    "weakness": ("#CC79A7", "^"),
    "undecided": ("#E69F00", "s"),
    "clear": ("#009E73", "o"),
}
_MOST_CUES = 20


def draw(style: Style, cues: pd.DataFrame, band: list[float]) -> Figure:
    """`band` lies between the thresholds of a shortcut and of a clear cue."""
    if cues.empty:
        return notice(style, "No cue was examined.")
    cues = cues.sort_values("verdict", key=lambda words: words.map(list(VERDICTS).index), kind="stable")
    cues, sheet = cues.head(_MOST_CUES), Sheet(style)
    has_opportunity, has_shift = (
        name in cues and cues[name].notna().any() for name in ("opportunity", "shift")
    )
    count = 1 + int(has_opportunity) + int(has_shift)
    panels = list(sheet.panels([0.95] * count, 0.25 * max(2, len(cues)), sharey=True))
    for ax in panels:
        name_rows(ax, [_name(cue) for _, cue in cues.iterrows()])
    if has_opportunity:
        ax = panels.pop(0)
        ax.barh(range(len(cues)), cues["opportunity"].astype(float), 0.55, color=GREY)
        ax.set(
            title="Opportunity: in the training rows", xlabel="what the cue tells of the label", xlim=(0, 1)
        )

    ax = panels.pop(0)
    _intervals(sheet, ax, cues["verdict"], cues[["pull", "low", "high"]])
    if "class_pull" in cues and cues["class_pull"].notna().any():
        (sheet.marks["in a single class"],) = ax.plot(
            cues["class_pull"], range(len(cues)), "x", color="0.2", ms=4, mew=0.9, clip_on=False
        )
    sheet.marks["95% interval"] = mark(linestyle="-", linewidth=1.5)
    sheet.marks["between the thresholds"] = ax.axvspan(band[0], band[1], color="0.9", lw=0, zorder=0)
    ax.set(title="Choice: in the held-out rows", xlabel="its pull on the predictions", xlim=(0, 1))
    if has_shift:
        _intervals(sheet, panels[0], cues["verdict"], cues[["shift", "shift_low", "shift_high"]])
        panels[0].set(title="Whatever the threshold", xlabel="its shift of the scores", xlim=(0, 1))
    return sheet.finished()


def _name(cue: pd.Series) -> str:
    name = f"{cue['finding']}: {cue['cue']}" if "finding" in cue else str(cue["cue"])
    return name if pd.isna(cue.get("follows")) else f"{name} (follows)"


def _intervals(sheet: Sheet, ax: Axes, verdicts: pd.Series, values: pd.DataFrame) -> None:
    for place, (verdict, (value, low, high)) in enumerate(zip(verdicts, values.to_numpy(float), strict=True)):
        color, marker = VERDICTS[verdict]
        ax.hlines(place, low, high, color=color, linewidth=1.5)
        (sheet.marks[verdict],) = ax.plot(value, place, marker, color=color, ms=5, clip_on=False)


def name_rows(ax: Axes, names: list[object], most: int = 28) -> None:
    name_ticks(ax.yaxis, names, most=most)
    ax.set_ylim(len(names) - 0.5, -0.5)


def notice(style: Style, words: str) -> Figure:
    sheet = Sheet(style)
    sheet.text(words)
    return sheet.finished()
