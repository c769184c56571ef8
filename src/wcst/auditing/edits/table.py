"""Reading the table of edits: which count, and which edit a row describes."""

import json
from dataclasses import replace
from typing import Any

import pandas as pd

from wcst.auditing.edits.degradations import Degradation
from wcst.auditing.edits.edit import Edit
from wcst.auditing.edits.kinds import BACKGROUND, BUILT_IN, Own
from wcst.auditing.edits.transplants import Part, Transplant
from wcst.auditing.settings import FLIPS_THAT_COUNT

EDIT_COLUMNS = [
    *("edit", "flips", "low", "high", "counts", "box", "border", "toward", "source", "pictures"),
    *("accuracy_lost", "lost_low", "lost_high", "matched", "explained_by", "unwanted"),
]
DEGRADATIONS = [edit.name for edit in BUILT_IN if isinstance(edit, Degradation)]
_NEARLY_AS_STRONG = 0.1
_OF_THE_BACKGROUND = 0.75


def box_of(row: Any) -> list[float] | None:
    """A row's left, top, right and bottom. In a CSV file they are written as a JSON list."""
    box = row["box"]
    if isinstance(box, str):
        return json.loads(box)
    return box if isinstance(box, list) else None


def counting(edits: pd.DataFrame) -> pd.DataFrame:
    """The edits that count, the one that best names the cause first."""
    counted = edits[edits["counts"].astype(bool)]
    rows = counted.to_dict("records")
    has_place = any(row["edit"] in ("window", "frame") and pd.isna(row.get("explained_by")) for row in rows)

    def rank(row: Any) -> tuple[Any, ...]:
        name = row["edit"]
        return (
            not name.startswith(Part.PREFIX),  # The user has named it.
            pd.notna(row.get("explained_by")),
            name in DEGRADATIONS,  # Degrading an image can also erase a mark.
            name == "spot" and has_place,
            -_strength(row),
        )

    return counted.iloc[sorted(range(len(rows)), key=lambda place: rank(rows[place]))]


def _strength(row: Any) -> float:
    """A small region says more than a large one that holds it, so it leads if it is nearly as strong."""
    if row["edit"] == BACKGROUND.name:
        return _OF_THE_BACKGROUND * row["flips"]
    if (
        row["edit"] == "frame" and row.get("unwanted") is True
    ):  # Beside a subject it is a piece of background.
        return _OF_THE_BACKGROUND * row["flips"] - _NEARLY_AS_STRONG
    if row["edit"] == "colour":
        return row["flips"] - _NEARLY_AS_STRONG
    box = box_of(row)
    is_small = row["edit"] == "spot" or (box is not None and max(box[2] - box[0], box[3] - box[1]) < 0.51)
    return row["flips"] + (_NEARLY_AS_STRONG if is_small else 0)


def brittle(edits: pd.DataFrame) -> pd.DataFrame:
    """The degradations that flip many answers, though the classes' images do not differ in them."""
    return edits[(edits["low"] > FLIPS_THAT_COUNT) & ~edits["counts"].astype(bool)]


def undecided(edits: pd.DataFrame) -> pd.DataFrame:
    """The edits, other than degradations, whose interval holds the line."""
    holds_line = (edits["low"] <= FLIPS_THAT_COUNT) & (edits["high"] > FLIPS_THAT_COUNT)
    return edits[holds_line & ~edits["edit"].isin(DEGRADATIONS) & ~edits["counts"].astype(bool)]


def edit_of(row: Any) -> Edit:
    """The edit that a row describes, for its words."""
    name = row["edit"]
    other = Part(name) if name.startswith(Part.PREFIX) else Own(name)
    kind = next((edit for edit in (*BUILT_IN, BACKGROUND) if edit.name == name), other)
    box: Any = box_of(row)
    return replace(
        kind, box=box and tuple(box), border=None if pd.isna(row["border"]) else float(row["border"])
    )


def takes_donor(row: Any) -> bool:
    return isinstance(edit_of(row), Transplant)


def is_pooled(row: Any) -> bool:
    """Whether it was judged over all classes together, by the accuracy that it costs."""
    return not takes_donor(row) and pd.isna(row["source"])
