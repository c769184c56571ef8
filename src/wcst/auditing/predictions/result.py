"""What an audit of predictions found."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from wcst.auditing.predictions import wording
from wcst.auditing.predictions.coding import Coded
from wcst.auditing.predictions.groups import rate_table, worst
from wcst.auditing.predictions.pull import CLEAR, SHORTCUT, UNDECIDED, WEAKNESS
from wcst.auditing.settings import STATUSES, Thresholds

SUSPECT = "suspect"
_SHOWN = ["verdict", "pull", "low", "high", "level", "toward", "rows_wanted", "by", "follows", "gives_label"]
_CLASS_PULL = {"class_pull": "pull", "class_low": "low", "class_level": "level", "class_true": "class"}
_CLASS_PULL |= {f"class_{key}": key for key in ("toward", "here", "elsewhere")}
_SHIFT = {"shift": "shift"} | {f"shift_{key}": key for key in ("low", "high", "level", "toward")}


@dataclass(frozen=True)
class Audit:
    """What the held-out `rows` show. docs/audit.md gives the tables' columns."""

    rows: int
    accuracy: float
    auc: float | None
    at_chance: bool
    cues: pd.DataFrame = field(repr=False)
    groups: pd.DataFrame = field(repr=False)
    pairs: pd.DataFrame = field(repr=False)
    """The failing groups of two cues."""
    held_fixed: pd.DataFrame = field(repr=False)
    classes: pd.DataFrame = field(repr=False)
    """The `rows` and the `accuracy` of each class, in the model's order."""
    notes: list[str] = field(repr=False)
    thresholds: Thresholds = field(repr=False)
    levels: dict[str, Coded] = field(repr=False)
    """Each cue's level in every row of the table."""
    labels: Coded = field(repr=False)
    trained: np.ndarray = field(repr=False)
    """Which rows of the table the model was trained on."""
    other_order: str | None = field(default=None, repr=False)
    """In words, an order of the classes that fits the predictions far better."""
    slices: pd.DataFrame | None = field(default=None, repr=False)
    """Where the pictures were searched, a row for each slice, with whether it `fails`."""

    @property
    def status(self) -> str:
        verdicts = set(self.cues["verdict"])
        if SHORTCUT in verdicts:
            return SHORTCUT
        if WEAKNESS in verdicts or len(self.failing) or len(self.pairs) or len(self.failing_slices):
            return SUSPECT
        return CLEAR if verdicts == {CLEAR} and not self.at_chance and not self.other_order else UNDECIDED

    @property
    def headline(self) -> str:
        return wording.headline(self)

    @property
    def worst_group(self) -> dict[str, Any]:
        return _plain(worst(self.groups)[["class", "cue", "level", "rows", "accuracy", "low", "high"]])

    @property
    def failing(self) -> pd.DataFrame:
        """The groups surely far under both the model's accuracy and their class's, the surest first."""
        return self.groups[self.groups["fails"]].sort_values("high", kind="stable")

    @property
    def failing_slices(self) -> pd.DataFrame:
        return pd.DataFrame() if self.slices is None else self.slices[self.slices["fails"].astype(bool)]

    @property
    def rates(self) -> pd.DataFrame:
        """With two classes, the sensitivity, specificity and precision at each level of each cue."""
        return rate_table(self.groups, self.labels.names)

    @property
    def shortcuts(self) -> list[str]:
        """The surest first, without those that only follow another shortcut."""
        taken = self.cues[self.cues["verdict"] == SHORTCUT]
        return list(taken.index[~taken["follows"].isin(taken.index)])

    def to_dict(self) -> dict[str, Any]:
        """What `wcst audit --json` prints."""
        found: dict[str, Any] = {"status": self.status, "rows": self.rows, "accuracy": self.accuracy}
        if self.auc is not None:
            found["auc"] = self.auc
        if len(self.labels.names) == 2:
            found["positive"] = self.labels.names[1]
        return found | {
            "headline": self.headline,
            "worst_group": self.worst_group,
            "cues": {str(name): _cue(row) for name, row in self.cues.iterrows()},
            "held_fixed": _records(self.held_fixed),
            "pairs": _records(self.pairs),
            "rates": _records(self.rates),
            "notes": self.notes,
        }


@dataclass(frozen=True)
class Findings:
    """The audits of several yes-or-no findings, by the names of their `labels`."""

    labels: dict[str, Audit]

    @property
    def worst(self) -> str:
        """The first finding of those with the worst status."""
        return min(self.labels, key=lambda name: STATUSES.index(self.labels[name].status))

    @property
    def status(self) -> str:
        return self.labels[self.worst].status

    @property
    def headline(self) -> str:
        return wording.findings_headline(self)

    @property
    def notes(self) -> list[str]:
        """Those that hold for every finding, and then the others with their finding's name."""
        first, *others = self.labels.values()
        shared = [note for note in first.notes if all(note in other.notes for other in others)]
        own = ((name, note) for name, each in self.labels.items() for note in each.notes)
        return shared + [f"For {name}: {note}" for name, note in own if note not in shared]

    def to_dict(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "rows": max(each.rows for each in self.labels.values()),
            "headline": self.headline,
            "labels": {str(name): each.to_dict() for name, each in self.labels.items()},
            "notes": self.notes,
        }


def _cue(row: pd.Series) -> dict[str, Any]:
    found = _plain(row[_SHOWN])
    for name, keys in (("class_pull", _CLASS_PULL), ("shift", _SHIFT)):
        found[name] = None if pd.isna(row[name]) else _plain(row[list(keys)].rename(keys))
    return found


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _plain(row: pd.Series) -> dict[str, Any]:
    return {key: None if pd.isna(value) else value for key, value in row.to_dict().items()}
