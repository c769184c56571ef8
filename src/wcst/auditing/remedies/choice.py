"""The remedies' scores side by side, which of them is chosen, and whether it has helped."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from wcst.auditing.edits.table import DEGRADATIONS, box_of, counting
from wcst.auditing.predictions.groups import worst
from wcst.auditing.predictions.intervals import critical_value, shares, wilson
from wcst.auditing.remedies.targets import CHOOSE, TEST

_FEWEST_TO_CHOOSE_BY = 5
_LEAST_GAIN = 0.05


def merit(rows: pd.DataFrame, predicted: np.ndarray) -> tuple[float, float]:
    """What a remedy is chosen by: the worst group's accuracy, and then the groups' mean."""
    groups = _group_scores(rows, predicted)
    return float(_large_enough(groups)["accuracy"].min()), float(groups["accuracy"].mean())


def _group_scores(rows: pd.DataFrame, predicted: np.ndarray) -> pd.DataFrame:
    group, names = pd.factorize(rows["group"], sort=True)
    right = rows["class"].to_numpy() == predicted
    return shares(group, len(names), right, rows["unit"].to_numpy()).assign(**{"class": names})


def _large_enough(groups: pd.DataFrame) -> pd.DataFrame:
    """A handful of rows decides nothing."""
    return groups[groups["rows"] >= min(_FEWEST_TO_CHOOSE_BY, groups["rows"].max())]


def compare_remedies(rows: pd.DataFrame, tried: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """A row for `none`, whose answers are in `rows`, and one for each remedy's answers.

    The one that is `chosen` is the best on the validation rows, if it surely beats `none` there. The other
    columns are of the test rows.
    """
    choose, test = rows[rows["role"] == CHOOSE], rows[rows["role"] == TEST]
    table, merits = [], {}
    for each in (rows.assign(remedy="none", not_tried=None), *tried):
        name, reason = each.iloc[0][["remedy", "not_tried"]]
        if pd.notna(reason):
            table.append({"remedy": name, "not_tried": reason})
            continue
        answers = each.set_index("case")["predicted"]
        merits[name] = merit(choose, answers[choose["case"]].to_numpy()) if len(choose) else (np.nan, np.nan)
        scores = _test_scores(test, answers[test["case"]].to_numpy())
        table.append({"remedy": name, **scores, "validation_worst_group": merits[name][0], "not_tried": None})
    best = max(merits, key=merits.__getitem__)
    if best != "none" and merits[best][0] <= _to_beat(choose):
        best = "none"
    found = pd.DataFrame(table).astype({"group_rows": "Int64", "test_rows": "Int64"})
    return found.assign(chosen=found["remedy"] == best)


def _to_beat(choose: pd.DataFrame) -> float:
    """Of several remedies, one nearly always seems a little better than none by chance."""
    lowest = worst(_large_enough(_group_scores(choose, choose["predicted"].to_numpy())))
    return max(lowest["high"], lowest["accuracy"] + _LEAST_GAIN)


def _test_scores(test: pd.DataFrame, predicted: np.ndarray) -> dict[str, Any]:
    """The accuracy is of unedited pictures, and the worst group may be one of edited ones."""
    unedited = test["edit"].isna().to_numpy()
    lowest = worst(_group_scores(test, predicted))
    lowest_unedited = worst(_group_scores(test[unedited], predicted[unedited]))
    return {
        "accuracy": (test["class"].to_numpy() == predicted)[unedited].mean(),
        "worst_group": lowest["accuracy"],
        "low": lowest["low"],
        "high": lowest["high"],
        "group": lowest["class"],
        "group_rows": lowest["rows"],
        "test_rows": int(unedited.sum()),
        "unedited_low": lowest_unedited["low"],
        "unedited_high": lowest_unedited["high"],
        "beats_chance": _beats_chance(test[unedited], predicted[unedited]),
    }


def _beats_chance(rows: pd.DataFrame, predicted: np.ndarray) -> bool:
    """By the mean of the classes' accuracies. A coin's worst group, too, is better than a constant's."""
    classes = _group_scores(rows.assign(group=rows["class"]), predicted)
    worth = len(classes) ** 2 / (1 / classes["worth"]).sum()
    low, _ = wilson(np.array([classes["accuracy"].mean()]), np.array([worth]), critical_value())
    return bool(low[0] > 1 / max(len(classes), 2))


def has_helped(remedies: pd.DataFrame, edits: pd.DataFrame, edits_after: pd.DataFrame) -> bool:
    """Whether the chosen remedy is borne out by the test rows, and by the edits on the model that it made."""
    before, after = remedies.iloc[0], remedies[remedies["chosen"]].iloc[0]
    if after["worst_group"] < before["worst_group"] + _LEAST_GAIN or not after["beats_chance"]:
        return False
    if counting(edits).empty or after["unedited_low"] > before["unedited_high"]:
        return True
    # Only edited pictures show the gain, so it must not be one that merely moves the answers elsewhere.
    still_counting = {*counting(edits)["edit"]} & {*counting(edits_after)["edit"]}
    if still_counting & {*DEGRADATIONS}:
        return False  # A window from a degraded donor counts too, and ignoring that window mends nothing.
    leading = counting(edits).iloc[0]
    same_kind = edits_after[edits_after["edit"] == leading["edit"]]
    if same_kind.empty:
        return False
    again = same_kind.iloc[0]
    if _lie_apart(box_of(leading), box_of(again)):
        return True  # The answer now comes from elsewhere, as it must come from somewhere.
    return bool(not again["counts"] and again["flips"] <= leading["flips"] / 2)


def _lie_apart(first: list[float] | None, second: list[float] | None) -> bool:
    """Windows that only touch may hold two parts of one mark."""
    if first is None or second is None:
        return False
    gap_across = max(first[0], second[0]) - min(first[2], second[2])
    gap_down = max(first[1], second[1]) - min(first[3], second[3])
    return max(gap_across, gap_down) > 0.01
