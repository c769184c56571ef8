"""Where in the image a model's answer comes from, beside how many answers each edit flips."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from wcst.auditing.edits.table import box_of, brittle, counting, is_pooled, undecided
from wcst.auditing.report.figures.gallery import decoded
from wcst.auditing.report.figures.pulls import VERDICTS, name_rows, notice
from wcst.auditing.settings import FLIPS_THAT_COUNT
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style, mark
from wcst.figures.titles import shortened

TITLE = "Where the answer comes from"

RED = VERDICTS["shortcut"][0]
_LOOKS = {
    "counts": (RED, "D"),
    "only brittle": ("#CC79A7", "^"),
    "undecided": VERDICTS["undecided"],
    "does not count": ("0.35", "o"),
}
_COLOURS = ScalarMappable(Normalize(0, 1), "Blues")
_CELLS = 6
_MOST_FINDINGS = 4


def draw(
    style: Style, edits: pd.DataFrame, edit_map: pd.DataFrame, gallery_thumbnails: pd.DataFrame | None = None
) -> Figure:
    """With several findings, those with the strongest edits get a row each. Only with `gallery_thumbnails`
    does the map lie over an image."""
    if edits.empty:
        return notice(style, "No edit was tried.")
    sheet = Sheet(style)
    images = (
        pd.DataFrame(columns=["figure", "jpeg", "finding"])
        if gallery_thumbnails is None
        else gallery_thumbnails
    )
    tables = edits, edit_map, images[images["figure"] == "edit_map"]
    if "finding" in edits:
        strongest_first = edits.sort_values(["counts", "flips"], ascending=False)["finding"].unique()
        for finding in strongest_first[:_MOST_FINDINGS]:
            sheet.heading(shortened(finding))
            _draw_one(sheet, *(table[table["finding"] == finding] for table in tables))
    else:
        _draw_one(sheet, *tables)
    if len(edit_map):
        label = "answers that a window here flips, roughly"
        sheet.color_bar(_COLOURS, label, format=PercentFormatter(1))
    return sheet.finished()


def _draw_one(sheet: Sheet, edits: pd.DataFrame, windows: pd.DataFrame, images: pd.DataFrame) -> None:
    if windows.empty:
        (intervals,) = sheet.panels([1.3], 1.2)
    else:
        where, intervals = sheet.panels([1.3, 1.3], 2.2, square=True)
        _draw_map(sheet, where, edits, windows, images)
    verdicts = dict.fromkeys(brittle(edits).index, "only brittle") | dict.fromkeys(
        undecided(edits).index, "undecided"
    )
    for place, (index, edit) in enumerate(edits.iterrows()):
        verdict = "counts" if edit["counts"] else verdicts.get(index, "does not count")
        color, marker = _LOOKS[verdict]
        if is_pooled(edit):
            verdict, marker = f"{verdict}, by the accuracy that it costs", "*"
        intervals.hlines(place, edit["low"], edit["high"], color=color, linewidth=1.5)
        shown = max(edit["flips"], 0)
        (sheet.marks[verdict],) = intervals.plot(shown, place, marker, color=color, ms=5, clip_on=False)
    sheet.marks["95% interval"] = mark(linestyle="-", linewidth=1.5)
    if not all(map(is_pooled, edits.to_dict("records"))):
        sheet.marks["the line to pass"] = intervals.axvline(FLIPS_THAT_COUNT, color="0.6", ls=":", zorder=0)
    name_rows(intervals, edits["edit"].tolist())
    intervals.tick_params(axis="y", pad=6)  # Room for a marker at 0.
    intervals.set(title="What each edit does", xlabel="answers that it flips", xlim=(0, 1))
    intervals.xaxis.set_major_formatter(PercentFormatter(1))


def _draw_map(
    sheet: Sheet, ax: Axes, edits: pd.DataFrame, windows: pd.DataFrame, images: pd.DataFrame
) -> None:
    """Each cell has the mean of the windows that cover it."""
    total, count = np.zeros((2, _CELLS, _CELLS))
    for window in windows.itertuples():
        edges = window.left, window.top, window.right, window.bottom
        left, top, right, bottom = (round(edge * _CELLS) for edge in edges)
        total[top:bottom, left:right] += window.flips
        count[top:bottom, left:right] += 1
    place: dict[str, Any] = {"extent": (0, 1, 1, 0), "aspect": "auto"}
    for jpeg in images["jpeg"]:
        ax.imshow(decoded(jpeg).convert("L").convert("RGB"), **place)
    opacity = (0.25 + total / count).clip(0.25, 0.8) if len(images) else None
    ax.imshow(total / count, cmap=_COLOURS.cmap, vmin=0, vmax=1, alpha=opacity, **place)
    counted = counting(edits[edits["edit"].isin(["window", "frame"])])
    if len(counted):
        sheet.marks["the region of an edit that counts"] = _outline(ax, counted.iloc[0])
    ax.set(title="What a window does at each place", xlabel="across the image", ylabel="down the image")
    ax.spines[:].set_visible(True)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))


def _outline(ax: Axes, edit: Any) -> Rectangle:
    """Draw a window, or both edges of a frame, on axes where the picture runs from 0 to 1."""
    look: dict[str, Any] = {"color": RED, "linewidth": 1.8, "fill": False, "clip_on": False, "zorder": 5}
    box = box_of(edit)
    if box is None:
        ax.add_patch(Rectangle((0, 0), 1, 1, **look))
        box = [edit["border"], edit["border"], 1 - edit["border"], 1 - edit["border"]]
    left, top, right, bottom = box
    rectangle = Rectangle((left, top), right - left, bottom - top, **look)
    ax.add_patch(rectangle)
    return rectangle
