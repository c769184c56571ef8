"""What an audit found."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wcst.auditing.predictions import edit_wording, wording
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
class Examined:
    """What a report tells of a model that was run on pictures."""

    model: dict[str, Any]
    """Its `classes`, their `order`, its `findings` and `input`, and what was `fetched`."""
    pictures: int
    skipped: pd.DataFrame
    untried: list[str]
    """The classes that the edits left out."""
    tables: dict[str, pd.DataFrame]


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
    edits: pd.DataFrame | None = field(default=None, repr=False)
    """Where the model was run, a row for each kind of edit, the strongest first, with whether it `counts`."""
    examined: Examined | None = field(default=None, repr=False)

    @property
    def status(self) -> str:
        verdicts = set(self.cues["verdict"])
        if SHORTCUT in verdicts:
            return SHORTCUT
        something_fails = len(self.failing) or len(self.pairs) or len(self.failing_slices)
        if WEAKNESS in verdicts or something_fails or len(self.counting_edits):
            return SUSPECT
        if self.at_chance or self.other_order:
            return UNDECIDED
        is_clear = verdicts == {CLEAR} if verdicts else self.edits_are_clear
        return CLEAR if is_clear else UNDECIDED

    @property
    def counting_edits(self) -> pd.DataFrame:
        """The one that best names the cause comes first."""
        return pd.DataFrame() if self.edits is None else edit_wording.counting(self.edits)

    @property
    def edits_are_clear(self) -> bool:
        """Whether edits were tried on every class, and all are decided not to count."""
        if self.edits is None or self.edits.empty or (self.examined and self.examined.untried):
            return False
        return self.counting_edits.empty and edit_wording.undecided(self.edits).empty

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
        if self.edits is not None:
            found["edits"] = edit_wording.edit_records(self.edits)
        return found | {
            "headline": self.headline,
            "worst_group": self.worst_group,
            "cues": {str(name): _cue(row) for name, row in self.cues.iterrows()},
            "held_fixed": _records(self.held_fixed),
            "pairs": _records(self.pairs),
            "rates": _records(self.rates),
            "notes": self.notes,
        }

    def report(self, path: str | Path, show_pictures: bool = False) -> Path:
        """Write the HTML report. It holds none of the pictures, unless it is to `show_pictures`."""
        from wcst.auditing.report import write_report  # It imports matplotlib, and this module.

        return write_report(self, Path(path), show_pictures)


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

    @property
    def edits(self) -> pd.DataFrame | None:
        """Where the model was run, every finding's edits, the strongest first."""
        tables = [
            each.edits.assign(finding=name) for name, each in self.labels.items() if each.edits is not None
        ]
        if not tables:
            return None
        return pd.concat(tables).sort_values("flips", ascending=False, kind="stable", ignore_index=True)

    def to_dict(self) -> dict[str, Any]:
        found = {
            "status": self.status,
            "rows": max(each.rows for each in self.labels.values()),
            "headline": self.headline,
            "labels": {str(name): each.to_dict() for name, each in self.labels.items()},
            "notes": self.notes,
        }
        edits = self.edits
        return found if edits is None else found | {"edits": edit_wording.edit_records(edits)}

    def report(self, path: str | Path, show_pictures: bool = False) -> Path:
        """Write the HTML report. It holds none of the pictures, unless it is to `show_pictures`."""
        from wcst.auditing.report import write_report  # It imports matplotlib, and this module.

        return write_report(self, Path(path), show_pictures)


def _cue(row: pd.Series) -> dict[str, Any]:
    found = _plain(row[_SHOWN])
    for name, keys in (("class_pull", _CLASS_PULL), ("shift", _SHIFT)):
        found[name] = None if pd.isna(row[name]) else _plain(row[list(keys)].rename(keys))
    return found


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _plain(row: pd.Series) -> dict[str, Any]:
    return {key: None if pd.isna(value) else value for key, value in row.to_dict().items()}
