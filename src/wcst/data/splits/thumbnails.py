"""A few pictures from each cell of two cues."""

import base64
import io
from collections.abc import Mapping, Sequence

import pandas as pd
from PIL import Image

from wcst.data.dataset import Dataset
from wcst.data.splits.make import make_split
from wcst.data.splits.settings import CueRule, SplitSettings


def thumbnails(
    dataset: Dataset, cues: Sequence[str], rules: Mapping[str, CueRule], classes: int | None
) -> pd.DataFrame:
    """Up to four PNGs a cell, in base64, with the `row` and `column` of the cell and their names."""
    settings = SplitSettings(train_share=0.0, test_per_cell=4, min_per_cell=0)
    split = make_split(dataset, cues, settings, rules=rules, classes=classes)
    rows = []
    for cell, pixels in zip(split.test.cells.tolist(), split.test.rgb(), strict=True):
        png = io.BytesIO()
        Image.fromarray(pixels).save(png, "PNG")
        names = [split.class_names[cue][label] for cue, label in zip(cues, cell, strict=True)]
        rows.append([*cues, *cell, *names, base64.b64encode(png.getvalue()).decode()])
    return pd.DataFrame(
        rows, columns=["row_cue", "column_cue", "row", "column", "row_name", "column_name", "png"]
    )
