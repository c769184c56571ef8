"""The listing and the model's outputs together: the audit of a model that was run here, and its tables."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wcst.auditing import coding
from wcst.auditing.coding import Coded
from wcst.auditing.listing import Listing
from wcst.auditing.order import check_order
from wcst.auditing.predictions import Audit, audit
from wcst.auditing.settings import Thresholds
from wcst.auditing.stream import open_rows
from wcst.auditing.wording import rows_of
from wcst.data.split_column import TEST, TRAIN

_MOST_SUSPECTS = 500


@dataclass(frozen=True)
class Outcome:
    """`rows` are the listing's, with a `split` and the model's answers. An unreadable picture has neither."""

    listing: Listing
    rows: pd.DataFrame
    about: dict[str, Any]
    """The model's `classes`, their `order`, its `input`, its `head`, and what was `fetched`."""
    labels: Coded
    predicted: Coded
    units: np.ndarray | None
    notes: list[str]
    thresholds: Thresholds

    @classmethod
    def read(cls, listing: Listing, outputs: Path, thresholds: Thresholds | None = None) -> "Outcome":
        with open_rows(outputs) as file:
            about, read, picture = json.loads(file["about"][()]), file["read"][:], file["picture"][:]
            predicted = Coded(np.where(read, file["predicted"][:], -1), about["classes"])
            chances = {
                name: file[name][:].astype(float).round(6) for name in ("confidence", "label_probability")
            }
        labels = coding.among(coding.categories(listing.rows["label"]), about["classes"])
        rows = listing.rows.assign(label=labels.spelled(), prediction=predicted.spelled(), **chances)
        notes = list(listing.notes)
        if "split" not in rows:
            rows["split"] = TEST
            notes.append(
                "There is no split, so every picture is taken as held out. Name one if the model saw some."
            )
        rows["split"] = rows["split"].where(read)
        trained = (rows["split"] == TRAIN).to_numpy()
        if (copies := np.isin(picture, picture[trained]) & rows["split"].notna() & ~trained).any():
            rows.loc[copies, "split"] = TRAIN
            notes.append(
                f"Not held out after all, being copies of training pictures: {rows_of(copies.sum())}."
            )
        check_order(labels, predicted, trained, about["order"])
        units = None
        if "group" in rows:
            units = coding.units(rows["group"])
        elif pd.Series(picture[read & ~trained]).duplicated().any():
            units = pd.factorize(picture)[0]
        return cls(listing, rows, about, labels, predicted, units, notes, thresholds or Thresholds())

    @cached_property
    def audit(self) -> Audit:
        table = self.rows.assign(group=self.units)
        found = audit(
            table,
            "label",
            "prediction",
            self.listing.cues,
            split="split",
            group=None if self.units is None else "group",
            classes=self.labels.names,
            kinds=self.listing.kinds,
            thresholds=self.thresholds,
        )
        return replace(found, notes=self.notes + found.notes)

    @property
    def wrong(self) -> np.ndarray:
        return self.labels.codes != self.predicted.codes

    @property
    def unseen(self) -> np.ndarray:
        """The validation and test rows."""
        return (self.rows["split"].notna() & (self.rows["split"] != TRAIN)).to_numpy()

    def predictions(self) -> pd.DataFrame:
        columns = [
            "source",
            "label",
            "prediction",
            "confidence",
            "label_probability",
            "split",
            *self.listing.cues,
        ]
        table = self.rows.loc[self.predicted.codes >= 0, columns]
        # Classes that are numbers are written as numbers, as in the user's own table.
        if all(name.isdecimal() and name == str(int(name)) and len(name) < 16 for name in self.labels.names):
            return table.astype({"label": int, "prediction": int})
        return table

    def suspect_labels(self) -> pd.DataFrame:
        """The mistakes of which the model is surest.

        Those in a failing group come last: a shortcut explains them.
        """
        explained = np.zeros(len(self.rows), bool)
        for name, groups in self.audit.failing.dropna(subset="cue").groupby("cue"):
            pairs = pd.MultiIndex.from_arrays([self.rows["label"], self.audit.levels[name].spelled()])
            explained |= pairs.isin(list(zip(groups["class"], groups["level"], strict=True)))
        table = self.predictions().assign(in_failing_group=pd.Series(explained, self.rows.index))
        table = table[table["label"] != table["prediction"]]
        return table.sort_values(["in_failing_group", "label_probability"], kind="stable").head(
            _MOST_SUSPECTS
        )

    def skipped(self) -> pd.DataFrame:
        unread = self.rows.loc[self.predicted.codes < 0, ["source"]].assign(reason="not a readable image")
        return pd.concat([self.listing.skipped, unread], ignore_index=True)
