"""What the remedies aim at, and on which rows they are fitted, chosen and tested."""

from typing import Any

import numpy as np
import pandas as pd

from wcst.auditing.edits.table import DEGRADATIONS, counting, takes_donor
from wcst.auditing.outcome import Outcome
from wcst.auditing.predictions.coding import MISSING
from wcst.auditing.predictions.pull import WEAKNESS
from wcst.auditing.predictions.result import Result
from wcst.auditing.settings import SliceSettings
from wcst.auditing.slices import Views, find_slices
from wcst.data import split_column

FIT, CHOOSE, TEST = "fit", "choose", "test"
_MOST_CHOOSING = 4000
_MOST_IN_AN_EDITED_GROUP, _MOST_DONORS = 200, 100


def remedy_rows(
    outcome: Outcome, views: Views, settings: SliceSettings, edits: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Each usable `row` with its `role`, `class` and `group`, and whether the model has `seen` it.

    Groups are the classes crossed with the shortcuts or, where no cue fails, with the slices. Where `edits`
    count, some rows that choose and test come again with an `edit` and a `donor`, in groups of their own.
    So it is the `case` that is unique.
    """
    role = _roles(outcome.rows["split"], outcome.labels.codes, outcome.row_units, settings.seed)
    aims = [] if edits is None else aimed_at(edits).to_dict("records")
    # Edited pictures are a purer test than a slice, which also holds pictures that are merely hard.
    by_slices = not any(map(takes_donor, aims))
    table = pd.DataFrame(
        {
            "row": np.arange(len(role)),
            "role": role,
            "class": outcome.labels.codes,
            "group": _groups(outcome, role, views, settings, by_slices),
            "unit": outcome.row_units,
            "seen": ~outcome.unseen,
            "predicted": outcome.predicted.codes,
            "edit": None,
            "donor": -1,
        }
    )
    parts = [table[role != ""]]
    for aim in aims:
        parts += _edited_groups(parts[0], aim, outcome.labels.names, settings.seed)
    return pd.concat(parts, ignore_index=True).reset_index(names="case")


def aimed_at(edits: pd.DataFrame) -> pd.DataFrame:
    """The edits that count, but for those that only stand in for another, or may only erase its mark."""
    counted = counting(edits)
    counted = counted[counted["explained_by"].isna()]
    others = counted[~counted["edit"].isin(DEGRADATIONS)]
    return others if len(others) else counted


def evenly(rows: pd.DataFrame, most: int, seed: int) -> pd.DataFrame:
    """At most so many rows. Thin groups are kept whole."""
    turn = rows.sample(frac=1, random_state=seed).groupby("group").cumcount()
    return rows[rows.index.isin(turn.nsmallest(most).index)]


def _groups(
    outcome: Outcome, role: np.ndarray, views: Views, settings: SliceSettings, by_slices: bool
) -> pd.Series:
    audit = outcome.audit
    group = outcome.rows["label"].astype(object)
    shortcuts = [name for name in audit.shortcuts if not audit.cues.loc[name, "gives_label"]]
    cues = shortcuts[:2] or _failing_cues(audit)
    for cue in cues:
        group = group + f", {cue} = " + pd.Series(audit.levels[cue].spelled(), dtype=object).fillna(MISSING)
    if cues or not by_slices:
        return group
    # Found anew, since the report's slices have seen the test rows.
    searched = outcome.unseen & (role != TEST) & (role != "")
    for found in find_slices(
        views, outcome.labels.codes, outcome.wrong, searched, outcome.row_units, settings
    ):
        rows = np.flatnonzero(outcome.labels.codes == found.label)
        inside = found.holds(views, rows)
        # A row that helped to define the slice keeps the place that it got when it was held out.
        inside = np.where(searched[rows], np.isin(rows, found.ranked[: found.rows]), inside)
        group.iloc[rows] += np.where(inside, ", in its slice", ", outside its slice")
    return group


def _edited_groups(
    rows: pd.DataFrame, edit: dict[str, Any], names: list[str], seed: int
) -> list[pd.DataFrame]:
    """Rows that keep their class, while the edit makes them look like another."""
    name, toward = edit["edit"], edit["toward"]
    is_toward = rows["class"] == names.index(toward)
    if takes_donor(edit):
        others = next(each for each in names if each != toward) if len(names) == 2 else f"not {toward}"
        groups = {
            f"{others}, with the {name} from {toward}": ~is_toward,
            f"{toward}, with the {name} from {others}": is_toward,
        }
    elif pd.isna(edit["source"]):
        groups = {f"not {toward}, with {name}": ~is_toward}
    else:
        groups = {f"{edit['source']}, with {name}": rows["class"] == names.index(edit["source"])}
    random = np.random.default_rng(seed)
    parts = []
    for group, belongs in groups.items():
        # Whatever the model learned is surest to be on its training pictures.
        donors = rows[~belongs & rows["seen"]] if (~belongs & rows["seen"]).any() else rows[~belongs]
        donors = random.permutation(donors["row"].to_numpy())[:_MOST_DONORS]
        for role in (CHOOSE, TEST):
            part = rows[belongs & (rows["role"] == role)].sample(frac=1, random_state=random)
            part = part.head(_MOST_IN_AN_EDITED_GROUP).assign(group=group, edit=name, predicted=-1)
            if takes_donor(edit):
                part["donor"] = random.choice(donors, len(part))
            parts.append(part)
    return parts


def _failing_cues(audit: Result) -> list[str]:
    """That of the worst failing group, or else the two of a failing pair, or else the surest weakness."""
    if len(audit.failing):
        return [audit.failing["cue"].iloc[0]]
    if len(audit.pairs):
        return audit.pairs.loc[0, ["cue", "other_cue"]].tolist()
    return audit.cues.index[audit.cues["verdict"] == WEAKNESS][:1].tolist()


def _roles(parts: pd.Series, labels: np.ndarray, units: np.ndarray, seed: int) -> np.ndarray:
    """Half of the validation rows choose, and the rest join the training rows. Where a table has only one
    kind of held-out row, half of those test and half stand in for validation rows."""
    random = np.random.default_rng(seed)

    def half(rows: np.ndarray) -> np.ndarray:
        """Every second unit of each class, in a random order."""
        shuffled = pd.DataFrame({"unit": units[rows], "label": labels[rows]}).sample(
            frac=1, random_state=random
        )
        ordered = shuffled.drop_duplicates("unit").sort_values("label", kind="stable")
        return rows & np.isin(units, ordered["unit"][::2])

    test = split_column.held_out(parts).to_numpy()
    validation = (parts == split_column.VALIDATION).to_numpy() & ~test
    if not validation.any():
        held_out = test
        test = half(held_out)
        validation = held_out & ~test
    choose = half(validation)
    choose[random.permutation(np.flatnonzero(choose))[_MOST_CHOOSING:]] = False
    return np.select(
        [test, choose, validation | (parts == split_column.TRAIN).to_numpy()], [TEST, CHOOSE, FIT], ""
    )
