"""Every cue's accuracy at each point of a sweep."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from wcst.experiments.points import key_in_words, points, value_in_words
from wcst.experiments.sweep.facets import Bearing, chance, facets, models, name_unlearned
from wcst.figures.panels import DASHED, looks, seed_bars
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style, mark
from wcst.figures.titles import shortened

TITLE = "Which cue is chosen, at each point of the sweep?"
CAPTION = (
    "Each group of bars is one point of the sweep. A setting that does not touch a model is left out. Each "
    "bar is the accuracy over all test cells when that cue is taken as the label, so the longest colored "
    "bar is the cue that the model follows. Grey is the accuracy where the cues agree. Dots are seeds, "
    "whiskers ± σ, and the dashed line is chance."
)

_INCHES_A_BAR, _LEAST_HEIGHT = 0.12, 0.6


def draw(
    style: Style, table: pd.DataFrame, splits: pd.DataFrame, bearing: Bearing, without_dominant: bool
) -> Figure:
    sheet, shown = Sheet(style), table[(table["cue_set"] == "without_dominant") == without_dominant]
    for model in models(sheet, shown, bearing):
        along, palette = model.keys[-1:], looks(style, model.rows, "measure")["palette"]
        height = max(_LEAST_HEIGHT, _INCHES_A_BAR * len(palette) * len(list(points(model.rows, along))))
        for ax, _, rows in facets(sheet, model, 1.0, height, along):
            values = rows[along[0]].map(value_in_words) if along else " "
            seed_bars(
                sheet, ax, rows.assign(value=values), "value", hue="measure", palette=palette, dodge=True
            )
            for place, (_, runs) in enumerate(points(rows, along)):
                ax.vlines(chance(splits, runs), place - 0.5, place + 0.5, **DASHED)
            ax.set_ylabel(key_in_words("".join(along), model.keys, model.subject["architecture"]))
        sheet.legend({shortened(name, 40): Patch(color=color) for name, color in palette.items()})
        name_unlearned(sheet, model)
    sheet.marks["chance"] = mark(**DASHED)
    return sheet.finished()
