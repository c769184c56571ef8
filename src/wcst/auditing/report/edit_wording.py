"""The table of edits in words. An edit shows what the answer follows, and never whether it ought to."""

from typing import Any

import pandas as pd

from wcst.auditing.edits.kinds import Degradation
from wcst.auditing.edits.table import DEGRADATIONS, DONOR_EDITS, brittle, counting, edit_of


def follows(row: Any) -> str:
    return f"follows {edit_of(row).subject}: {_effect(row)}"


def _effect(row: Any) -> str:
    return edit_of(row).effect(f"{max(row['flips'], 0):.0%}", row["source"], row["toward"], row["counts"])


def edit_findings(edits: pd.DataFrame) -> list[str]:
    """What the headline leaves to be said."""
    counted = counting(edits).to_dict("records")
    said = [f"The answer also {follows(row)}." for row in counted[1:]]
    names = [row["edit"] for row in counted]
    if {*names} & {*DONOR_EDITS} and {*names} & {*DEGRADATIONS}:
        said.append("Degrading a picture can also erase a mark, so these may have one cause.")
    said += [
        f"The model is brittle: {_effect(row)}. That does not count, since the pictures of "
        f"{row['toward']} are not plainly {edit.having_more}."
        for row in brittle(edits).to_dict("records")
        if isinstance(edit := edit_of(row), Degradation)
    ]
    return said


def what_to_collect(edits: pd.DataFrame) -> list[str]:
    return [
        f"If {edit_of(row).subject} should not decide the answer, collect "
        f"{edit_of(row).wanted(row['source'], row['toward'])}, for both training and testing."
        for row in counting(edits).head(1).to_dict("records")
    ]
