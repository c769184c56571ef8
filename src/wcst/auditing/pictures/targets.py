"""What the remedies aim at and on which rows, and their scores side by side."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from wcst.auditing.pictures.outcome import Outcome
from wcst.auditing.pictures.slices import Views, find_slices
from wcst.auditing.predictions.groups import worst
from wcst.auditing.predictions.intervals import shares
from wcst.auditing.predictions.pull import WEAKNESS
from wcst.auditing.predictions.result import Audit
from wcst.auditing.settings import SliceSettings
from wcst.data import split_column

FIT, CHOOSE, TEST = "fit", "choose", "test"
_FEWEST_TO_CHOOSE_BY = 5
_MOST_CHOOSING = 4000


def remedy_rows(outcome: Outcome, views: Views, settings: SliceSettings) -> pd.DataFrame:
    """Each usable `row` with its `role`, `class` and `group`, and whether the model has `seen` it.

    Groups are the classes crossed with the shortcuts or, where no cue fails, with the slices.
    """
    units = np.arange(len(outcome.rows)) if outcome.units is None else outcome.units
    role = _roles(outcome.rows["split"], outcome.labels.codes, units, settings.seed)
    audit, group = outcome.audit, outcome.rows["label"].astype(object)
    shortcuts = [name for name in audit.shortcuts if not audit.cues.loc[name, "gives_label"]]
    cues = shortcuts[:2] or _failing_cues(audit)
    for cue in cues:
        group = group + f", {cue} = " + audit.levels[cue].spelled()
    if not cues:
        # Found anew, since the report's slices have seen the test rows.
        searched = outcome.unseen & (role != TEST) & (role != "")
        for found in find_slices(views, outcome.labels.codes, outcome.wrong, searched, units, settings):
            rows = np.flatnonzero(outcome.labels.codes == found.label)
            inside = found.holds(views, rows)
            # A row that helped to define the slice keeps the place that it got when it was held out.
            inside = np.where(searched[rows], np.isin(rows, found.ranked[: found.rows]), inside)
            group.iloc[rows] += np.where(inside, ", in its slice", ", outside its slice")
    table = pd.DataFrame(
        {
            "row": np.arange(len(role)),
            "file": outcome.rows["file"],
            "role": role,
            "class": outcome.labels.codes,
            "group": group,
            "unit": units,
            "seen": ~outcome.unseen,
            "predicted": outcome.predicted.codes,
        }
    )
    return table[role != ""].reset_index(drop=True)


def _failing_cues(audit: Audit) -> list[str]:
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
        test, validation = (halved := half(test)), test & ~halved
    choose = half(validation)
    choose[random.permutation(np.flatnonzero(choose))[_MOST_CHOOSING:]] = False
    return np.select(
        [test, choose, validation | (parts == split_column.TRAIN).to_numpy()], [TEST, CHOOSE, FIT], ""
    )


def merit(rows: pd.DataFrame, predicted: np.ndarray) -> tuple[float, float]:
    """What is chosen by: the worst group's accuracy, then the groups' mean.

    A handful of rows decides nothing.
    """
    groups = (rows["class"] == predicted).groupby(rows["group"]).agg(["mean", "size"])
    enough = groups[groups["size"] >= min(_FEWEST_TO_CHOOSE_BY, groups["size"].max())]
    return float(enough["mean"].min()), float(groups["mean"].mean())


def compare_remedies(rows: pd.DataFrame, tried: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """A row for each remedy, and for `none`.

    One is `chosen`, on validation rows; the rest is of test rows.
    """
    choose, test = rows[rows["role"] == CHOOSE], rows[rows["role"] == TEST]
    group, names = pd.factorize(test["group"], sort=True)
    table, merits = [], {}
    for each in (rows.assign(remedy="none", not_tried=None), *tried):
        name, reason = each.iloc[0][["remedy", "not_tried"]]
        if pd.notna(reason):
            table.append({"remedy": name, "not_tried": reason})
            continue
        answers = each.set_index("row")["predicted"]
        merits[name] = merit(choose, answers[choose["row"]].to_numpy()) if len(choose) else (np.nan, np.nan)
        right = answers[test["row"]].to_numpy() == test["class"].to_numpy()
        lowest = worst(shares(group, len(names), right, test["unit"].to_numpy()).assign(**{"class": names}))
        table.append(
            {"remedy": name, "accuracy": right.mean(), "worst_group": lowest["accuracy"]}
            | {
                "low": lowest["low"],
                "high": lowest["high"],
                "group": lowest["class"],
                "group_rows": lowest["rows"],
            }
            | {"test_rows": len(test), "validation_worst_group": merits[name][0], "not_tried": None}
        )
    found = pd.DataFrame(table).astype({"group_rows": "Int64", "test_rows": "Int64"})
    return found.assign(chosen=found["remedy"] == max(merits, key=merits.__getitem__))
