"""The audit of a table of predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from wcst.auditing import coding
from wcst.auditing.coding import Coded
from wcst.auditing.cues import COLUMNS, Scored, examine, held_fixed, why_no_cue
from wcst.auditing.groups import THIN, group_table, training_wanted, worst
from wcst.auditing.intervals import critical_value, effective_counts, wilson
from wcst.auditing.order import better_order
from wcst.auditing.pull import CLEAR, SHORTCUT, UNDECIDED
from wcst.auditing.settings import Thresholds
from wcst.auditing.wording import headline, listed, rows_of
from wcst.balance.columns import read_columns
from wcst.data.split_column import TRAIN, held_out, read_split_column
from wcst.errors import InputError, suggestion


@dataclass(frozen=True)
class Audit:
    """What the held-out `rows` show. docs/audit.md gives the tables' columns."""

    rows: int
    accuracy: float
    at_chance: bool
    cues: pd.DataFrame = field(repr=False)
    groups: pd.DataFrame = field(repr=False)
    held_fixed: pd.DataFrame = field(repr=False)
    notes: list[str] = field(repr=False)
    thresholds: Thresholds = field(repr=False)
    levels: dict[str, Coded] = field(repr=False)
    """Each cue's level in every row of the table."""

    @property
    def headline(self) -> str:
        return headline(self)

    @property
    def worst_group(self) -> dict[str, Any]:
        return _plain(worst(self.groups)[["class", "cue", "level", "rows", "accuracy", "low", "high"]])

    @property
    def failing(self) -> pd.DataFrame:
        """The groups that are surely far under the model's accuracy, the surest first."""
        return self.groups[self.groups["high"] < self.accuracy - self.thresholds.gap].sort_values(
            "high", kind="stable"
        )

    @property
    def shortcuts(self) -> list[str]:
        """The surest first, without those whose pull goes when a surer one is held fixed."""
        names = list(self.cues.index[self.cues["verdict"] == SHORTCUT])
        verdicts = self.held_fixed.set_index(["cue", "fixed"])["verdict"].to_dict()
        gone = {a for (a, b), verdict in verdicts.items() if verdict == CLEAR and verdicts[b, a] == SHORTCUT}
        return [name for name in names if name not in gone] or names

    def to_dict(self) -> dict[str, Any]:
        """What `wcst audit --json` prints."""
        shown = self.cues[["verdict", "pull", "low", "high", "level", "toward", "rows_wanted"]]
        return {
            "rows": self.rows,
            "accuracy": self.accuracy,
            "headline": self.headline,
            "worst_group": self.worst_group,
            "cues": {str(name): _plain(row) for name, row in shown.iterrows()},
            "held_fixed": [_plain(row) for _, row in self.held_fixed.iterrows()],
            "notes": self.notes,
        }


def _plain(row: pd.Series) -> dict[str, Any]:
    return {key: None if pd.isna(value) else value for key, value in row.to_dict().items()}


def audit(
    table: pd.DataFrame | Mapping[Any, Any],
    label: str,
    predictions: str | Sequence[str],
    cues: str | Sequence[str] | None = None,
    *,
    split: str | None = None,
    group: str | None = None,
    classes: Sequence[Any] | None = None,
    kinds: Mapping[str, str] | None = None,
    thresholds: Thresholds | None = None,
) -> Audit:
    """Which cues a model's predictions follow, and on which groups it fails.

    `predictions` names the column of predicted classes, or one column of scores for each class. `cues` are by
    default all other usable columns. With `split`, only held-out rows count. The rows of one `group`, such as
    a patient, count as one. `classes` lists the model's outputs in order, and `kinds` maps a cue to
    "discrete" or "continuous".
    """
    columns = read_columns(table, kinds)
    outputs, named = _names(predictions), None if cues is None else _names(cues)
    used = [name for name in (label, *outputs, split, group) if name is not None]
    for name in (*used, *(named or ())):
        if name not in columns:
            raise InputError(f"There is no column {name!r}. {suggestion(str(name), map(str, columns))}")
    if label in outputs or {label, *outputs} & {*(named or ())}:
        raise InputError("The label, the predictions and the cues must be different columns.")
    columns = {name: column.rename(name) for name, column in columns.items()}
    notes: list[str] = []
    if split is None and (split := find_split(columns, [*used, *(named or ())])):
        used.append(split)
        notes.append(f"Column {split!r} was taken as the split.")

    labels, predicted = _classes(
        columns[label], pd.DataFrame({name: columns[name] for name in outputs}), classes
    )
    parts = read_split_column(columns[split], "the table") if split else None
    rows, trained = _rows(parts, labels, predicted, notes)
    units = coding.units(columns[group]) if group else None
    if units is not None and (seen := np.isin(units[rows], units[trained]).sum()):
        notes.append(
            f"{seen:,} held-out rows share their {group} with training rows, which flatters the model."
        )
    thresholds = thresholds or Thresholds()
    scored = Scored(rows, labels[rows], predicted[rows], None if units is None else units[rows], thresholds)
    if lone := [
        labels.names[code] for code in np.flatnonzero(np.bincount(labels.codes[labels.codes >= 0]) == 1)
    ]:
        notes.append(
            f"Each of these labels occurs once, and counts as a class: {listed([*map(repr, lone)])}."
        )
    if other := better_order(scored.labels, scored.predicted):
        notes.append(f"The predictions may be mislabelled. {other}.")

    if named is None:
        reasons = {name: why_no_cue(columns[name], len(labels.names)) for name in columns if name not in used}
        named = [name for name, reason in reasons.items() if not reason]
        notes += passed_over(reasons)
    examined = {name: examine(columns[name], (kinds or {}).get(name), scored) for name in named}
    return _assemble(examined, scored, labels, trained, notes)


def _names(given: Any) -> list[Any]:
    return list(dict.fromkeys(given)) if pd.api.types.is_list_like(given) else [given]


def find_split(columns: Mapping[Any, Any] | pd.DataFrame, taken: Sequence[Any]) -> str | None:
    """A column that is plainly the split. Passing over it would score the model on what it was trained on."""
    for name in columns:
        if name not in taken and str(name).lower() in ("split", "partition", "subset", "set"):
            try:
                read_split_column(columns[name], "")
            except InputError:
                continue
            return name
    return None


def check_held_out(parts: pd.Series, where: str) -> None:
    if not held_out(parts).any():
        raise InputError(
            f"{where} has no held-out rows, and training rows cannot show a shortcut. "
            "Add rows that the model has not seen, marked test or validation."
        )


def passed_over(reasons: Mapping[Any, str | None]) -> list[str]:
    return [
        f"Not examined: {listed([name for name in reasons if reasons[name] == reason], most=8)} ({reason}). "
        "Name a column among the cues to examine it."
        for reason in dict.fromkeys(filter(None, reasons.values()))
    ]


def _classes(label: pd.Series, outputs: pd.DataFrame, classes: Sequence[Any] | None) -> tuple[Coded, Coded]:
    labels = coding.categories(label)
    names = coding.class_names(labels, classes)
    if len(names) < 2:
        raise InputError(
            f"Column {label.name!r} holds {'one class' if names else 'no label'}. Name the column of true "
            "classes, or list all the model's classes with --classes."
        )
    if outputs.shape[1] == 1:
        predicted = coding.predicted_classes(outputs.iloc[:, 0], names, classes is not None)
    else:
        predicted = coding.best_scored(outputs, names, classes is not None)
    return coding.among(labels, names), predicted


def _rows(
    parts: pd.Series | None, labels: Coded, predicted: Coded, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Which rows are scored, and which were trained on."""
    if parts is None:
        notes.append("There is no split, so every row is taken as held out. Name one if the model saw some.")
        rows, trained = np.ones(len(labels.codes), bool), np.zeros(len(labels.codes), bool)
    else:
        rows, trained = held_out(parts).to_numpy(), (parts == TRAIN).to_numpy() & (labels.codes >= 0)
        check_held_out(parts, f"Column {parts.name!r}")
        if unmarked := int(parts.isna().sum()):
            notes.append(f"Left out for want of a split: {rows_of(unmarked)}.")
    for what, coded in (("label", labels), ("prediction", predicted)):
        if lacking := int((rows & (coded.codes < 0)).sum()):
            notes.append(f"Left out for want of a {what}: {rows_of(lacking)}.")
        if not (rows := rows & (coded.codes >= 0)).any():
            raise InputError(f"No held-out row has a {what}. Fill them in, or name another column.")
    return rows, trained


def _assemble(
    examined: dict[str, tuple[Coded, dict[str, Any]]],
    scored: Scored,
    labels: Coded,
    trained: np.ndarray,
    notes: list[str],
) -> Audit:
    levels = {name: cue for name, (cue, _) in examined.items()}
    cues = pd.DataFrame(
        [row for _, row in examined.values()], pd.Index(examined, name="cue"), COLUMNS.split()
    )
    cues = cues.astype({"pull": float, "low": float, "high": float, "rows_wanted": "Int64"})
    rank = cues["verdict"].map({SHORTCUT: 0, UNDECIDED: 1, CLEAR: 2})
    cues = cues.iloc[np.lexsort((-cues["pull"].fillna(0), -cues["low"], rank))]

    right, tables = scored.labels.codes == scored.predicted.codes, []
    whole = {None: Coded(np.zeros(len(trained), np.int32), [""])}
    for name, cue in ({name: levels[name] for name in cues.index} or whole).items():
        table = group_table(scored.labels, cue[scored.rows], right, scored.units)
        table.insert(0, "cue", name)
        table["held_out_wanted"] = np.maximum(THIN - table["rows"], 0)
        if trained.any():
            shape = len(labels.names), len(cue.names)
            cells = np.ravel_multi_index((labels.codes[trained], cue.codes[trained]), shape)
            counts = np.bincount(cells, minlength=shape[0] * shape[1])
            table["training_rows"] = counts[table.index]
            table["training_wanted"] = training_wanted(counts.reshape(shape)).ravel()[table.index]
        tables.append(table if name is not None else table.assign(level=None))
    groups = pd.concat(tables, ignore_index=True)
    fixed = held_fixed({name: levels[name] for name in cues.index[cues["verdict"] == SHORTCUT]}, scored)
    accuracy, chance = float(right.mean()), _at_chance(scored, right)
    return Audit(len(right), accuracy, chance, cues, groups, fixed, notes, scored.thresholds, levels)


def _at_chance(scored: Scored, right: np.ndarray) -> bool:
    """Whether guessing explains both the accuracy and the mean of the classes' accuracies.

    The first alone would overlook skill on a rare class, and the second alone is swayed by one stray label.
    """
    classes, size = scored.labels.codes, len(scored.labels.names)
    present = (rows := np.bincount(classes, minlength=size)) > 0
    kinds, worth = present.sum(), effective_counts(classes, size, scored.units)[present]
    means = np.array([right.mean(), (np.bincount(classes, right, size)[present] / rows[present]).mean()])
    counts = np.append(
        effective_counts(np.zeros_like(classes), 1, scored.units), kinds**2 / (1 / worth).sum()
    )
    guessed = [rows @ np.bincount(scored.predicted.codes, minlength=size) / len(classes) ** 2, 1 / kinds]
    return bool((wilson(means, counts, critical_value(2))[0] <= (guessed if kinds > 1 else 1 / size)).all())
