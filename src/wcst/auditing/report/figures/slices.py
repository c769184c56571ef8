"""The pictures of an audited model's slices."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from wcst.auditing.report.figures.gallery import decoded
from wcst.auditing.report.figures.pulls import VERDICTS, notice
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style
from wcst.figures.titles import shortened

TITLE = "Each slice beside the opposite end of its class"

_ACROSS = 4


def draw(style: Style, thumbnails: pd.DataFrame) -> Figure:
    """Each slice's first pictures beside those from the opposite end of its class. Mistakes are framed."""
    if thumbnails.empty:
        return notice(style, "No slice was found.")
    sheet, red = Sheet(style), VERDICTS["shortcut"][0]
    for number, rows in thumbnails.groupby("slice"):
        first = rows.iloc[0]
        name = shortened(f"{first['finding']} = {first['class']}" if "finding" in rows else first["class"])
        titles = {"slice": f"Slice {number}, in class {name}", "opposite": "The opposite end of that class"}
        for ax, (end, title) in zip(sheet.panels([1.3, 1.3], 2.5, square=True), titles.items(), strict=True):
            for place, picture in enumerate(rows[rows["end"] == end].itertuples()):
                top, left = (edge + 0.04 for edge in divmod(place, _ACROSS))
                box = left, left + 0.92, top + 0.92, top
                ax.imshow(decoded(picture.jpeg), extent=box)
                if picture.wrong:
                    frame = Rectangle((left, top), 0.92, 0.92, fill=False, color=red, linewidth=1.5)
                    sheet.marks["a mistake"] = ax.add_patch(frame)
            ax.set(xlim=(0, _ACROSS), ylim=(_ACROSS, 0), title=title)
            ax.set_axis_off()
    return sheet.finished()
