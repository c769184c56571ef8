"""What a reader should know about a split: its classes, its sizes, and what still follows the label."""

from collections.abc import Mapping

import pandas as pd

from wcst.data.splits.classes import as_text, is_ordered
from wcst.data.splits.settings import CueRule
from wcst.data.splits.split import LABEL, Split


def describe_split(split: Split, left_out: Mapping[str, int], outside: Mapping[str, CueRule]) -> pd.DataFrame:
    """Rows of `fact`, `cue`, `label`, `name` and `value`.

    The residue of a cue outside the set is, in each diagonal class, its mean or its commonest value's share.
    Where a predictivity is under 1, each cue's is given as the split has it.
    """
    rows: list[tuple[str, str | None, int | None, str, float | None]] = [
        ("class", cue, label, name, None)
        for cue, names in split.class_names.items()
        for label, name in enumerate(names)
    ]
    rows += [("pictures", None, None, part, len(split.rows(part))) for part in ("diagonal", "full", "test")]
    rows += [("left out", None, None, reason, count) for reason, count in left_out.items()]
    diagonal = split.rows("diagonal")
    labels = split.labels(diagonal)
    if LABEL in diagonal:
        rows += [("predictivity", cue, None, "share", (diagonal[cue] == labels).mean()) for cue in split.cues]
    for cue, rule in sorted(outside.items()):
        values = diagonal.get(cue)  # A cue that is not painted in this set has no column.
        if values is None or values.isna().all():
            continue
        if is_ordered(values, rule):
            rows += [
                ("residue mean", cue, label, "mean", mean)
                for label, mean in values.groupby(labels).mean().items()
            ]
        else:
            commonest = values.mode().iloc[0]
            shares = (values == commonest).groupby(labels).mean()
            rows += [
                ("residue share", cue, label, as_text(commonest), share) for label, share in shares.items()
            ]
    return pd.DataFrame(rows, columns=["fact", "cue", "label", "name", "value"]).astype({"label": "Int64"})
