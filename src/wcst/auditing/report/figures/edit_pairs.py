"""A few pictures before and after the edit that flips their answers."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from wcst.auditing.edits.table import box_of
from wcst.auditing.report.figures.edits import RED
from wcst.auditing.report.figures.gallery import decoded
from wcst.auditing.report.figures.pulls import notice
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style
from wcst.figures.titles import shortened

TITLE = "Images before and after the edit that flips their answers"

_ACROSS, _SIDE = 6, 0.94
_MOST_FINDINGS = 4


def draw(style: Style, edit_thumbnails: pd.DataFrame) -> Figure:
    if edit_thumbnails.empty:
        return notice(style, "No edit counts.")
    sheet = Sheet(style)
    pairs_of = edit_thumbnails.groupby(edit_thumbnails.get("finding", edit_thumbnails["edit"]), sort=False)
    for name, pairs in list(pairs_of)[:_MOST_FINDINGS]:
        first = pairs.iloc[0]
        if "finding" in pairs:
            sheet.heading(shortened(name))
        titles = {
            "before": "As they are, the model gets these right",
            "after": f"After the edit, it says {shortened(first['toward'])} for each",
        }
        for column, title in titles.items():
            (ax,) = sheet.panels([1], 0.85)
            for place, jpeg in enumerate(pairs[column]):
                image = decoded(jpeg)
                width, height = (_SIDE * side / max(image.size) for side in image.size)
                ax.imshow(image, extent=(place, place + width, height, 0))
                if box := box_of(first):
                    left, top, right, bottom = box
                    corner = place + left * width, top * height
                    size = (right - left) * width, (bottom - top) * height
                    region = Rectangle(corner, *size, fill=False, color=RED, linewidth=1, clip_on=False)
                    sheet.marks["the region"] = ax.add_patch(region)
            ax.set(xlim=(0, _ACROSS), ylim=(1, 0), title=title)
            ax.set_axis_off()
    return sheet.finished()
