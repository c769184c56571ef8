"""The pictures of an audited model's slices."""

import base64
import io

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from wcst.figures.pulls import VERDICTS, notice
from wcst.figures.style import Style
from wcst.titles import shortened

_ACROSS = 4


def draw(style: Style, thumbnails: pd.DataFrame) -> Figure:
    """Each slice's first pictures beside those from the opposite end of its class. Mistakes are framed."""
    if thumbnails.empty:
        return notice(style, "No slice was found.")
    count = thumbnails["slice"].nunique()
    figure = style.figure(3.7 * count)
    panels = figure.subplots(count, 2, squeeze=False, gridspec_kw={"wspace": 0.08})
    for (number, end), shown in thumbnails.groupby(["slice", "end"]):
        ax, name = panels[number - 1, int(end == "opposite")], shortened(str(shown["class"].iloc[0]))
        for place, picture in enumerate(shown.itertuples()):
            top, left = divmod(place, _ACROSS)
            box = left + 0.04, left + 0.96, top + 0.96, top + 0.04
            ax.imshow(Image.open(io.BytesIO(base64.b64decode(picture.jpeg))), extent=box)
            if picture.wrong:
                ax.fill(
                    np.repeat(box[:2], 2),
                    [*box[2:], *box[:1:-1]],
                    fill=False,
                    color=VERDICTS["shortcut"],
                    linewidth=2,
                )
        ax.set(xlim=(0, _ACROSS), ylim=(_ACROSS, 0))
        ax.set_title(
            f"Slice {number}, in class {name}" if end == "slice" else "The opposite end of that class"
        )
        ax.set_axis_off()
    return figure
