"""Groups, which are class × level: how the model does on each, and what to collect for it."""

import math
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from wcst.auditing.predictions.coding import Coded
from wcst.auditing.predictions.cues import MOST_GROUPS, Scored
from wcst.auditing.predictions.intervals import exact_high, shares

THIN = 30
PAIR_COLUMNS = ["class", "cue", "level", "other_cue", "other_level", "rows", "accuracy", "low", "high"]
_ROWS_A_PAIRS_GROUP = 5
_MOST_PAIRS, _MOST_ROWS_PAIRED = 5_000, 500_000_000


def group_table(
    levels: Mapping[str, Coded], scored: Scored, labels: Coded, trained: np.ndarray
) -> pd.DataFrame:
    """A row for each level of each cue in each class that occurs, the empty groups too.

    `levels`, `labels` and `trained` are of the whole table. Without cues, the groups are the classes.
    """
    classes, tables = len(labels.names), []
    occurs = np.bincount(scored.labels.codes, minlength=classes) > 0
    no_cue: dict[Any, Coded] = {None: Coded(np.zeros(len(trained), np.int32), [""])}
    for name, cue in (levels or no_cue).items():
        count = len(cue.names)
        cells = labels.codes.astype(np.int64) * count + cue.codes
        table = shares(cells[scored.rows], classes * count, scored.right, scored.units)
        table.insert(0, "cue", name)
        table.insert(1, "class", np.repeat(np.array(labels.names, object), count))
        table.insert(2, "level", None if name is None else np.tile(np.array(cue.names, object), classes))
        table["line"] = np.repeat(failing_lines(scored), count)
        table["held_out_wanted"] = np.maximum(THIN - table["rows"], 0)
        if trained.any():
            counts = np.bincount(cells[trained], minlength=classes * count)
            table["training_rows"] = counts
            table["training_wanted"] = training_wanted(counts.reshape(classes, count)).ravel()
        tables.append(table[np.repeat(occurs, count)])
    groups = pd.concat(tables, ignore_index=True)
    comparisons = int((groups["rows"] > 0).sum()) * max(scored.cues // max(len(levels), 1), 1)
    return groups.assign(fails=_surely_under(groups, groups["line"], comparisons)).drop(
        columns=["worth", "line"]
    )


def failing_lines(scored: Scored) -> np.ndarray:
    """For each class, the accuracy under which a part of it fails: far under the model's and its own."""
    return np.minimum(scored.right.mean(), scored.class_accuracy) - scored.thresholds.gap


def _surely_under(groups: pd.DataFrame, lines: pd.Series, comparisons: int) -> np.ndarray:
    under = np.array(groups["accuracy"] < lines)
    accuracy, worth = groups.loc[under, "accuracy"].to_numpy(), groups.loc[under, "worth"].to_numpy()
    under[under] = exact_high(accuracy, worth, comparisons) < lines[under].to_numpy()
    return under


def failing_pairs(
    levels: Mapping[str, Coded], groups: pd.DataFrame, scored: Scored
) -> tuple[pd.DataFrame, int]:
    """The groups of two cues' levels that fail where neither explains it; and how many pairs were tried."""
    cues = {name: cue[scored.rows] for name, cue in levels.items()}
    group_counts = _pairs_to_try(cues, scored)
    findings = max(scored.cues // max(len(levels), 1), 1)
    comparisons = sum(group_counts.values()) * findings
    lines = failing_lines(scored)
    class_and_right = scored.labels.codes.astype(np.int32) * 2 + scored.right
    found = []
    for first, second in group_counts:
        if not _any_under_its_line(cues[first], cues[second], class_and_right, lines):
            continue
        table = _pair_groups(cues[first], cues[second], scored, lines).assign(cue=first, other_cue=second)
        failing = table[_surely_under(table, table["line"], comparisons)]
        if len(failing):
            found.append(_unexplained(failing, groups, scored.thresholds.gap, comparisons))
    table = pd.concat(found) if found else pd.DataFrame()
    table = table.reindex(columns=PAIR_COLUMNS).sort_values("high", kind="stable", ignore_index=True)
    return table, len(group_counts)


def _pairs_to_try(cues: Mapping[str, Coded], scored: Scored) -> dict[tuple[str, str], int]:
    """The pairs of cues that the rows can support, each with its number of groups."""
    rows = len(scored.right)
    most_groups = min(rows / _ROWS_A_PAIRS_GROUP, MOST_GROUPS)
    most_pairs = min(_MOST_PAIRS, _MOST_ROWS_PAIRED // rows)
    pairs: dict[tuple[str, str], int] = {}
    for first, second in combinations(cues, 2):
        count = len(scored.labels.names) * len(cues[first].names) * len(cues[second].names)
        if count <= most_groups and len(pairs) < most_pairs:
            pairs[first, second] = count
    return pairs


def _any_under_its_line(first: Coded, second: Coded, class_and_right: np.ndarray, lines: np.ndarray) -> bool:
    """Whether any group of two cues scores under its class's line. This one count rules out most pairs."""
    classes = len(lines)
    both = first.codes * len(second.names) + second.codes
    size = len(first.names) * len(second.names) * classes * 2
    counts = np.bincount(both * (2 * classes) + class_and_right, minlength=size).reshape(-1, classes, 2)
    return bool((counts[..., 1] < lines * counts.sum(2)).any())


def _pair_groups(first: Coded, second: Coded, scored: Scored, lines: np.ndarray) -> pd.DataFrame:
    """The accuracy of each class × level × other level, beside the `line` under which it fails."""
    shape = len(lines), len(first.names), len(second.names)
    cells = np.ravel_multi_index((scored.labels.codes, first.codes, second.codes), shape)
    table = shares(cells, math.prod(shape), scored.right, scored.units)
    label, level, other_level = np.unravel_index(table.index, shape)
    table["class"] = np.array(scored.labels.names, object)[label]
    table["level"] = np.array(first.names, object)[level]
    table["other_level"] = np.array(second.names, object)[other_level]
    table["line"] = lines[label]
    return table


def _unexplained(pairs: pd.DataFrame, groups: pd.DataFrame, gap: float, comparisons: int) -> pd.DataFrame:
    """Every part of a failing group fails, which is news only where it is far worse again."""
    failing = groups[groups["fails"]].set_index(["class", "cue", "level"])["accuracy"].to_dict()
    parents = [
        [failing.get(key, np.inf) for key in zip(pairs["class"], pairs[cue], pairs[level], strict=True)]
        for cue, level in (("cue", "level"), ("other_cue", "other_level"))
    ]
    return pairs[_surely_under(pairs, pd.Series(np.min(parents, axis=0) - gap, pairs.index), comparisons)]


def rate_table(groups: pd.DataFrame, classes: list[str]) -> pd.DataFrame:
    """With two classes, how well the second is detected at each level of each cue."""
    columns = ["cue", "level", "rows", "sensitivity", "specificity", "precision"]
    negative, positive = (groups[groups["class"] == name].reset_index(drop=True) for name in classes[:2])
    if len(classes) != 2 or negative.empty or positive.empty:
        return pd.DataFrame(columns=columns)
    found = (positive["accuracy"] * positive["rows"]).fillna(0)
    false_alarms = ((1 - negative["accuracy"]) * negative["rows"]).fillna(0)
    rates = positive.assign(
        rows=negative["rows"] + positive["rows"],
        sensitivity=positive["accuracy"],
        specificity=negative["accuracy"],
        precision=found / (found + false_alarms),
    )
    return rates.loc[rates["rows"] > 0, columns].reset_index(drop=True)


def worst(groups: pd.DataFrame) -> pd.Series:
    """The lowest accuracy; of equals, the surest."""
    return groups.dropna(subset="accuracy").sort_values(["accuracy", "high", "class"], kind="stable").iloc[0]


def training_wanted(counts: np.ndarray) -> np.ndarray:
    """The fewest pictures (classes × levels) to add for every class to have the mean mix of levels."""
    filled = counts[counts.sum(1) > 0]
    mix = (filled / filled.sum(1, keepdims=True)).mean(0)
    totals = (counts[:, mix > 0] / mix[mix > 0]).max(1, keepdims=True)
    return np.round(totals * mix - counts).astype(int)
