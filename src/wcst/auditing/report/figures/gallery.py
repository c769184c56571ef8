"""Strips of images under their titles: the spots, the parts or the copies."""

import base64
import io

import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from wcst.auditing.report.figures.pulls import notice
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style
from wcst.figures.titles import shortened

TITLE = "What the audit found in the images"

_ACROSS = 6
_MOST_FINDINGS = 2


def draw(style: Style, gallery_thumbnails: pd.DataFrame, figure: str) -> Figure:
    shown = gallery_thumbnails[gallery_thumbnails["figure"] == figure]
    if shown.empty:
        return notice(style, f"There are no {figure} to show.")
    sheet = Sheet(style)
    by_finding = list(shown.groupby(shown.get("finding", shown["figure"]), sort=False))
    for finding, rows in by_finding[: 1 if figure == "copies" else _MOST_FINDINGS]:
        if "finding" in rows and figure != "copies":
            sheet.heading(shortened(finding))
        strips = list(rows.groupby("title", sort=False)["jpeg"])
        across = 4 if figure == "parts" else _ACROSS
        down = -(-max(len(jpegs) for _, jpegs in strips) // across)
        width, height = (1.8, 0.4) if figure == "parts" else (4, 0.85 * down)
        for ax, (title, jpegs) in zip(sheet.panels([width] * len(strips), height), strips, strict=True):
            for place, jpeg in enumerate(jpegs):
                top, left = divmod(place, across)
                ax.imshow(decoded(jpeg), extent=(left, left + 0.95, top + 0.95, top))
            ax.set(xlim=(0, across), ylim=(down, 0), title=title)
            ax.set_axis_off()
    return sheet.finished()


def decoded(jpeg: str) -> Image.Image:
    return Image.open(io.BytesIO(base64.b64decode(jpeg)))
