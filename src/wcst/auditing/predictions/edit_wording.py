"""The table of edits in words. An edit shows what the answer follows, and never whether it ought to."""

import json
from collections.abc import Sequence
from typing import Any

import pandas as pd

from wcst.auditing.settings import DEGRADATIONS, DONOR_EDITS, FLIPS_THAT_COUNT

EDIT_COLUMNS = ["edit", "flips", "low", "high", "counts", "box", "border", "toward", "source", "pictures"]
_DEGRADING = {"blur": "blurring", "compression": "JPEG compression", "noise": "adding noise"}
_HAVING_MORE = {"blur": "blurrier", "compression": "more compressed", "noise": "noisier"}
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


def part_name(edit: str, box: Sequence[float] | None, border: float | None) -> str:
    """What an edit takes from its donor."""
    if box is not None:
        left, top, right, bottom = box
        down = _third((top + bottom) / 2, "top", "bottom")
        across = _third((left + right) / 2, "left", "right")
        place = f"{down} {across}".strip() or "middle"
        return f"the {place} of the picture ({region(box, border)})"
    if edit == "frame":
        return f"the picture's border ({region(box, border)})"
    return "the picture's overall colour"


def region(box: Sequence[float] | None, border: float | None) -> str:
    """A window's or a frame's extent, and nothing for other edits."""
    if box is not None:
        left, top, right, bottom = box
        return f"{left:.0%}–{right:.0%} across, {top:.0%}–{bottom:.0%} down"
    return "" if pd.isna(border) else f"the outer {border:.0%}"


def _third(centre: float, first: str, last: str) -> str:
    if centre < 0.36:
        return first
    return last if centre > 0.64 else ""


def subject_of(row: Any) -> str:
    """What the answer follows, if this edit counts."""
    if row["edit"] in DONOR_EDITS:
        return part_name(row["edit"], box_of(row), row["border"])
    if row["edit"] in DEGRADATIONS:
        return f"the amount of {row['edit']}"
    return f"what {row['edit']} changes"


def edit_effect(row: Any) -> str:
    """What an edit does to the answers, as a clause."""
    flips = f"{max(row['flips'], 0):.0%}"
    if row["edit"] in DONOR_EDITS:
        return (
            f"taking that from a picture of class {row['toward']} turns {flips} of the other pictures' "
            f"answers to {row['toward']}"
        )
    action = _DEGRADING.get(row["edit"], "that edit")
    effect = f"{action} turns {flips} of the answers for class {row['source']} to {row['toward']}"
    if row["counts"] and row["edit"] in DEGRADATIONS:
        return f"{effect}, whose pictures are {_HAVING_MORE[row['edit']]}"
    return effect


def follows(row: Any) -> str:
    return f"follows {subject_of(row)}: {edit_effect(row)}"


def edit_findings(edits: pd.DataFrame) -> list[str]:
    """What the headline leaves to be said."""
    counted = counting(edits).to_dict("records")
    said = [f"The answer also {follows(row)}." for row in counted[1:]]
    names = [row["edit"] for row in counted]
    if {*names} & {*DONOR_EDITS} and {*names} & {*DEGRADATIONS}:
        said.append("Degrading a picture can also erase a mark, so these may have one cause.")
    said += [
        f"The model is brittle: {edit_effect(row)}. That does not count, since the pictures of "
        f"{row['toward']} are not plainly {_HAVING_MORE[row['edit']]}."
        for row in brittle(edits).to_dict("records")
    ]
    return said


def what_to_collect(edits: pd.DataFrame) -> list[str]:
    """The pictures that would take from the leading edit's part all that it tells of the label."""
    said = []
    for row in counting(edits).head(1).to_dict("records"):
        toward = row["toward"]
        if row["edit"] in DEGRADATIONS:
            more = _HAVING_MORE[row["edit"]]
            wanted = (
                f"pictures of class {toward} with as little {row['edit']} as those of {row['source']}, and "
                f"{more} ones of class {row['source']}"
            )
        else:
            wanted = (
                f"pictures of class {toward} in which it is as in the other classes now, and pictures of the "
                f"other classes in which it is as in class {toward} now"
            )
        said.append(
            f"If {subject_of(row)} should not decide the answer, collect {wanted}, for both training and "
            "testing."
        )
    return said


def edit_records(edits: pd.DataFrame) -> list[dict[str, Any]]:
    """As `wcst audit --json` prints them."""
    records = edits.astype(object).where(edits.notna(), None).to_dict("records")
    return [record | {"box": box_of(record)} for record in records]
