"""What an audit found, in numbers. `report` puts it into words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from wcst.auditing.predictions.coding import Coded
from wcst.auditing.predictions.groups import THIN, rate_table, worst
from wcst.auditing.predictions.pull import CLEAR, SHORTCUT, UNDECIDED, WEAKNESS
from wcst.auditing.settings import STATUSES, Thresholds

SUSPECT = "suspect"


@dataclass(frozen=True)
class Copies:
    """In held-out images."""

    held_out: int
    checked: int
    found: int
    """Of those that were checked, how many are copies of training images."""
    too_plain: int
    """How many of those could only be compared pixel for pixel."""
    accuracy_with: float
    """Of the model, if the copies were taken as held out."""
    are_left_out: bool
    """They are, unless no test image would remain."""

    @property
    def leave_too_few(self) -> bool:
        return self.found > 0.1 * self.checked and self.held_out - self.found < THIN

    @property
    def leave_doubt(self) -> bool:
        """Whether the images that were scored may still hold many copies, or are too few."""
        if self.checked < self.held_out and self.found > 0.01 * self.checked:
            return True
        return self.found > self.checked / 2 or self.leave_too_few or not self.are_left_out


@dataclass(frozen=True)
class Examined:
    """What a report tells of a model that was run on pictures."""

    model: dict[str, Any]
    """Its `classes`, their `order`, its `findings` and `input`, and what was `fetched`."""
    pictures: int
    skipped: pd.DataFrame
    untried: list[str]
    """The classes that the edits left out."""
    counting_edits: pd.DataFrame
    """The one that best names the cause comes first."""
    undecided_edits: pd.DataFrame
    unmeasured: list[str]
    """The edits that were wanted, but had too few images."""
    copies: Copies | None
    """None without training images."""
    copy_pairs: pd.DataFrame
    parts: pd.DataFrame | None
    tied_factors: pd.DataFrame
    """The measures of the images and of their files that go with the label."""
    tables: dict[str, pd.DataFrame]

    @property
    def leaves_doubt(self) -> bool:
        """Whether a check applied, and could not decide."""
        by_copies = self.copies and self.copies.leave_doubt
        return bool(self.untried or self.unmeasured or len(self.undecided_edits) or by_copies)


@dataclass(frozen=True)
class Mending:
    remedies: pd.DataFrame
    """A row for `none` and for each remedy, with which was `chosen` and whether it `helped`."""
    edits_after: pd.DataFrame
    """The edits on the chosen remedy's model."""
    weights: dict[str, dict[str, Any]]
    """The state dict that each remedy made."""

    @property
    def mended(self) -> dict[str, Any] | None:
        return next((self.weights[name] for name in self.remedies["remedy"][self.remedies["helped"]]), None)


@dataclass(frozen=True)
class Result:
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
    mending: Mending | None = field(default=None, repr=False)

    @property
    def status(self) -> str:
        verdicts = set(self.cues["verdict"])
        if SHORTCUT in verdicts or len(self.unwanted_edits):
            return SHORTCUT
        something_fails = len(self.failing) or len(self.pairs) or len(self.failing_slices)
        if WEAKNESS in verdicts or something_fails or len(self.counting_edits):
            return SUSPECT
        if self.at_chance or self.other_order or (self.examined and self.examined.leaves_doubt):
            return UNDECIDED
        is_clear = verdicts == {CLEAR} if verdicts else self.edits is not None and len(self.edits)
        return CLEAR if is_clear else UNDECIDED

    @property
    def counting_edits(self) -> pd.DataFrame:
        return self.examined.counting_edits if self.examined else pd.DataFrame()

    @property
    def unwanted_edits(self) -> pd.DataFrame:
        """Those that count, of what the user has said should not matter."""
        edits = self.counting_edits
        return edits[edits["unwanted"].astype(bool)] if len(edits) else edits

    @property
    def copies(self) -> Copies | None:
        return self.examined.copies if self.examined else None

    @property
    def parts(self) -> pd.DataFrame | None:
        """Where parts were sought, a row for each, the strongest first."""
        return self.examined.parts if self.examined else None

    @property
    def worst_group(self) -> dict[str, Any]:
        return plain(worst(self.groups)[["class", "cue", "level", "rows", "accuracy", "low", "high"]])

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


@dataclass(frozen=True)
class Results:
    """The results of several yes-or-no findings, by the names of their `labels`."""

    labels: Mapping[str, Result]
    mending: Mending | None = field(default=None, repr=False)

    @property
    def worst(self) -> str:
        """The first finding of those with the worst status."""
        return min(self.labels, key=lambda name: STATUSES.index(self.labels[name].status))

    @property
    def status(self) -> str:
        return self.labels[self.worst].status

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
        return _of_all({name: each.edits for name, each in self.labels.items()})

    @property
    def parts(self) -> pd.DataFrame | None:
        return _of_all({name: each.parts for name, each in self.labels.items()})


def _of_all(tables: Mapping[str, pd.DataFrame | None]) -> pd.DataFrame | None:
    named = [table.assign(finding=name) for name, table in tables.items() if table is not None]
    if not named:
        return None
    return pd.concat(named).sort_values("flips", ascending=False, kind="stable", ignore_index=True)


def by_finding(found: Result | Results) -> Mapping[Any, Result]:
    """A model with classes has one result, under None."""
    return {None: found} if isinstance(found, Result) else found.labels


def plain(row: pd.Series) -> dict[str, Any]:
    return {key: None if pd.isna(value) else value for key, value in row.to_dict().items()}
