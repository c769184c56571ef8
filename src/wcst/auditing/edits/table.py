"""Reading the table of edits: which count, and which edit a row describes."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from wcst.auditing.edits.kinds import BUILT_IN, Degradation, Edit, Own, Transplant
from wcst.auditing.settings import FLIPS_THAT_COUNT

EDIT_COLUMNS = ["edit", "flips", "low", "high", "counts", "box", "border", "toward", "source", "pictures"]
DONOR_EDITS = [edit.name for edit in BUILT_IN if isinstance(edit, Transplant)]
DEGRADATIONS = [edit.name for edit in BUILT_IN if isinstance(edit, Degradation)]
_NEARLY_AS_STRONG = 0.1


def box_of(row: Any) -> list[float] | None:
    """A row's left, top, right and bottom. In a CSV file they are written as a JSON list."""
    box = row["box"]
    if isinstance(box, str):
        return json.loads(box)
    return box if isinstance(box, list) else None


def counting(edits: pd.DataFrame) -> pd.DataFrame:
    """The edits that count, the one that best names the cause first.

    Degrading a picture can also erase a mark, so parts come before degradations. A small window says more
    than a frame that holds it, so it leads if it is nearly as strong.
    """
    counted = edits[edits["counts"].astype(bool)]
    ranks = []
    for row in counted.to_dict("records"):
        box = box_of(row)
        is_small = box is not None and max(box[2] - box[0], box[3] - box[1]) < 0.51
        strength = row["flips"] + (_NEARLY_AS_STRONG if is_small else 0)
        ranks.append((row["edit"] in DEGRADATIONS, -strength))
    return counted.iloc[sorted(range(len(ranks)), key=ranks.__getitem__)]


def brittle(edits: pd.DataFrame) -> pd.DataFrame:
    """The degradations that flip many answers, though the classes' pictures do not differ in them."""
    return edits[(edits["low"] > FLIPS_THAT_COUNT) & ~edits["counts"].astype(bool)]


def undecided(edits: pd.DataFrame) -> pd.DataFrame:
    """The edits, other than degradations, whose interval holds the line."""
    holds_line = (edits["low"] <= FLIPS_THAT_COUNT) & (edits["high"] > FLIPS_THAT_COUNT)
    return edits[holds_line & ~edits["edit"].isin(DEGRADATIONS)]


def edit_of(row: Any, tried: Sequence[Edit] = ()) -> Edit:
    """The edit that a row describes. The user's own can be applied only if it is among those `tried`."""
    kind = next((edit for edit in (*tried, *BUILT_IN) if edit.name == row["edit"]), Own(row["edit"]))
    box: Any = box_of(row)
    return replace(
        kind, box=box and tuple(box), border=None if pd.isna(row["border"]) else float(row["border"])
    )
