"""From a model's answers and the cues to a `Result`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from wcst.auditing.predictions import verdict
from wcst.auditing.predictions.answers import Answers
from wcst.auditing.predictions.coding import Coded
from wcst.auditing.predictions.cues import Scored, examine
from wcst.auditing.predictions.followers import find_followers
from wcst.auditing.predictions.groups import failing_pairs, group_table
from wcst.auditing.predictions.held_out import scored_rows
from wcst.auditing.predictions.intervals import critical_value, effective_counts, renumbered, shares, wilson
from wcst.auditing.predictions.order import better_order
from wcst.auditing.predictions.pull import SHORTCUT, VERDICTS, WEAKNESS
from wcst.auditing.predictions.result import Result
from wcst.auditing.predictions.shift import Ranks, auc_interval
from wcst.auditing.settings import Thresholds
from wcst.figures.titles import listed

_NUMBERS = [
    *("pull", "low", "high", "surest_pull", "shift", "class_shift", "shift_low", "shift_high"),
    *("class_pull", "class_low", "class_high", "class_here", "class_elsewhere"),
]


@dataclass(frozen=True)
class Context:
    """What a table says of its rows, apart from the labels and the model's answers."""

    cues: Mapping[Any, pd.Series]
    kinds: Mapping[Any, str]
    parts: pd.Series | None
    units: np.ndarray | None
    unit_name: str | None
    thresholds: Thresholds
    notes: list[str] = field(default_factory=list)
    findings: int = 1
    training_has_cues: bool = True


def examine_answers(answers: Answers, context: Context) -> Result:
    notes, labels = [*context.notes, *answers.notes], answers.labels
    rows, trained = scored_rows(context.parts, labels, answers.predicted, notes)
    units, ranks = context.units, None
    if units is not None and (seen := np.isin(units[rows], units[trained]).sum()):
        notes.append(
            f"{seen:,} held-out rows share their {context.unit_name} with training rows, which flatters the "
            "model."
        )
    if answers.scores is not None:
        ranks = Ranks.of(answers.scores if rows.all() else answers.scores[rows], labels[rows])
    scored = Scored(
        rows,
        labels[rows],
        answers.predicted[rows],
        ranks,
        None if units is None else renumbered(units[rows])[0],
        context.thresholds,
        cues=max(len(context.cues), 1) * context.findings,
        described=np.ones_like(rows) if context.training_has_cues else rows,
    )
    trained = trained & scored.described
    notes += _class_notes(answers, scored)
    if other_order := better_order(scored.labels, scored.predicted):
        notes.append(f"The predictions may be mislabelled. {other_order}.")

    examined = {
        name: examine(column, context.kinds.get(name), scored) for name, column in context.cues.items()
    }
    cues = _cue_table({name: row for name, (_, row) in examined.items()}, context.thresholds)
    levels = {name: examined[name][0] for name in cues.index}
    accused = cues.index[cues["verdict"].isin([SHORTCUT, WEAKNESS]) & ~cues["gives_label"]]
    follows, held_fixed = find_followers({name: levels[name] for name in accused}, scored)
    cues["follows"] = pd.Series(follows, cues.index, object)
    cues = cues.iloc[np.lexsort((cues["follows"].notna(), cues["verdict"].map(VERDICTS.index)))]

    groups = group_table(levels, scored, labels, trained)
    pairs, tried = failing_pairs(levels, groups, scored)
    notes += _cue_notes(cues, tried)
    classes = shares(scored.labels.codes, len(labels.names), scored.right, scored.units)
    return Result(
        rows=len(scored.right),
        accuracy=float(scored.right.mean()),
        auc=ranks.auc if ranks else None,
        at_chance=_at_chance(scored),
        cues=cues,
        groups=groups,
        pairs=pairs,
        held_fixed=held_fixed,
        classes=classes.drop(columns="worth").set_axis(pd.Index(labels.names, name="class")),
        notes=notes,
        thresholds=context.thresholds,
        levels=levels,
        labels=labels,
        trained=trained,
        other_order=other_order,
    )


def _cue_table(rows: dict[Any, dict[str, Any]], thresholds: Thresholds) -> pd.DataFrame:
    """The worst verdict first, and within it the cue that is surest to have a large effect."""

    def rank(name: Any) -> tuple[Any, ...]:
        row = rows[name]
        sureness = (
            row.get("low", 0),
            row.get("class_low", 0) / 2,
            max(row.get("shift_low", 0), row.get("class_shift", 0) / 2) - thresholds.shift,
        )
        return VERDICTS.index(row["verdict"]), row["gives_label"], -max(sureness), -row.get("pull", 0)

    names = sorted(rows, key=rank)
    kinds = dict.fromkeys(verdict.COLUMNS, object) | dict.fromkeys(_NUMBERS, float)
    columns = {
        column: pd.Series([rows[name].get(column) for name in names], dtype=kind)
        for column, kind in (kinds | {"rows_wanted": "Int64", "gives_label": bool}).items()
    }
    return pd.DataFrame(columns).set_axis(pd.Index(names, name="cue"))


def _class_notes(answers: Answers, scored: Scored) -> list[str]:
    """Of labels that may be no classes."""
    names, notes = np.array(answers.labels.names, object), []
    labelled, predicted = (_counts(coded) for coded in (answers.labels, answers.predicted))
    if lone := [repr(name) for name in names[labelled == 1]]:
        notes.append(f"Each of these labels occurs once, and counts as a class: {listed(lone)}.")
    if never := [
        repr(name) for name in names[(labelled > 1) & (_counts(scored.labels) > 0) & (predicted == 0)]
    ]:
        way = "If that is no class, empty those labels." if len(names) > 2 else ""
        if answers.scores is not None and len(names) == 2:
            way = "Give the --threshold at which the model is used."
        notes.append(f"The model never predicts {listed(never, 'or')}. {way}".strip())
    return notes


def _counts(coded: Coded) -> np.ndarray:
    return np.bincount(coded.codes[coded.codes >= 0], minlength=len(coded.names))


def _cue_notes(cues: pd.DataFrame, pairs_tried: int) -> list[str]:
    notes = [
        f"Too rare to judge, with under 1% of the rows together: {name} = {levels}."
        for name, levels in cues["rare_levels"].dropna().items()
    ]
    if giving := list(cues.index[cues["gives_label"]]):
        notes.append(
            f"The label can be read from {listed(giving, most=8)}, which may be the task itself and no "
            "shortcut. If it is, leave it out of the cues."
        )
    if pairs_tried < (pairs := math.comb(len(cues), 2)):
        notes.append(
            f"Of the {pairs:,} pairs of cues, {pairs_tried:,} were examined together. The others have too "
            "many groups for these rows, or were beyond the limit on pairs."
        )
    return notes


def _at_chance(scored: Scored) -> bool:
    """With scores for two classes, by the AUC.

    Else, whether guessing explains both the accuracy and the mean of the classes' accuracies. The first alone
    would overlook skill on a rare class, and the second alone is swayed by one stray label.
    """
    classes, size = scored.labels.codes, len(scored.labels.names)
    if size == 2 and scored.ranks and scored.ranks.auc is not None:
        return auc_interval(scored.ranks.auc, scored.labels, scored.units)[0] <= 0.5
    present = (rows := np.bincount(classes, minlength=size)) > 0
    kinds, worth = present.sum(), effective_counts(classes, size, scored.units)[present]
    means = np.array([scored.right.mean(), scored.class_accuracy[present].mean()])
    counts = np.append(
        effective_counts(np.zeros_like(classes), 1, scored.units), kinds**2 / (1 / worth).sum()
    )
    guessed = [rows @ np.bincount(scored.predicted.codes, minlength=size) / len(classes) ** 2, 1 / kinds]
    return bool((wilson(means, counts, critical_value(2))[0] <= (guessed if kinds > 1 else 1 / size)).all())
