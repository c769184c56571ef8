"""The table of edits in words. An edit shows what the answer follows, and never whether it ought to."""

from typing import Any

import pandas as pd

from wcst.auditing.edits.degradations import Degradation
from wcst.auditing.edits.table import DEGRADATIONS, brittle, counting, edit_of, takes_donor
from wcst.auditing.edits.transplants import Background, Part


def follows(row: Any) -> str:
    edit, where = edit_of(row), ""
    if isinstance(edit, Part):
        where = ", which you named as unwanted"
    elif row["unwanted"] is True and not isinstance(edit, Background):
        where = ", outside the subject"
    return f"follows {edit.finds}{where}: {edit.effect(row)}"


def edit_findings(edits: pd.DataFrame) -> list[str]:
    """What the headline leaves to be said."""
    counted, said = counting(edits).to_dict("records"), []
    for row in counted[1:]:
        if row["explained_by"] in DEGRADATIONS:
            said.append(
                f"The edit {row['edit']} counts too, but it carries its donor's {row['explained_by']}, "
                "and does not count once both images have that."
            )
        elif pd.notna(row["explained_by"]):
            said.append(f"The edit {row['edit']} counts too, and finds what the {row['explained_by']} does.")
        else:
            said.append(f"The answer also {follows(row)}.")
    if counted and takes_donor(counted[0]) and any(row["edit"] in DEGRADATIONS for row in counted):
        said.append("Degrading an image can also erase a mark, so these may have one cause.")
    if edits["matched"].any():
        said.append(
            "Since color counts, each region was first given the colors of the image that it went into."
        )
    said += [
        f"The model is brittle: {edit.effect(row)}. That does not count, since the images of "
        f"{row['toward']} are not plainly {edit.having_more}."
        for row in brittle(edits).to_dict("records")
        if isinstance(edit := edit_of(row), Degradation)
    ]
    return said


def what_to_collect(edits: pd.DataFrame) -> list[str]:
    said = []
    for row in counting(edits).head(1).to_dict("records"):
        reason = f"If the answer should not follow what the edit {row['edit']} found"
        reason = "To remove the shortcut" if row["unwanted"] is True else reason
        said.append(f"{reason}, collect {edit_of(row).wanted(row)}, for both training and testing.")
    return said
