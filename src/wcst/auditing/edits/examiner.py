"""Running the model on edited pictures, and counting the answers that flip."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy import special
from torch import Tensor

from wcst.auditing.edits.kinds import Edit, Transplant, fitted
from wcst.auditing.inputs.picture import Gallery
from wcst.auditing.inputs.stream import mapped_ahead
from wcst.auditing.model.batches import Tagged, decoding_threads, run_prepared
from wcst.auditing.model.classifier import Classifier
from wcst.auditing.model.quicker import quicker
from wcst.auditing.predictions.intervals import critical_value, effective_counts, wilson
from wcst.errors import InputError

_LARGEST_MARGIN = 30


class Replies(NamedTuple):
    """Arrays with a row for each picture and a column for each edit."""

    said: np.ndarray
    margin: np.ndarray
    """How far the logit of the pair's class `toward` lies above that of the class that it `said` before."""


class Flips(NamedTuple):
    """The difference of two shares, with its 95% interval."""

    flips: float
    low: float
    high: float
    pictures: int


@dataclass
class Examiner:
    classifier: Classifier
    gallery: Gallery
    units: np.ndarray
    """A number for each row. Rows that share one, such as a patient's, count as one."""
    threshold: float | None = None
    finding: str | None = None
    """Of a model with several findings, the one whose no and yes are the two classes."""
    passes: int = 0
    """How many pictures have gone through the model."""
    screener: Classifier | None = None
    """A rough twin of the model."""

    def speed_up(self, rows: np.ndarray) -> None:
        """Go on with quicker twins of the model, if they agree with it on these rows."""
        pictures = [self.classifier.prepare(self.gallery(row).restored()) for row in rows]
        self.classifier, self.screener = quicker(self.classifier, pictures)
        self.passes += 4 * len(pictures)

    @contextmanager
    def screening(self) -> Iterator[None]:
        """For choosing among edits. Whatever is reported of the chosen one is measured outside."""
        exact, self.classifier = self.classifier, self.screener or self.classifier
        try:
            yield
        finally:
            self.classifier = exact

    def replies(self, pairs: pd.DataFrame, edits: Sequence[Edit | None], donor: str = "donor") -> Replies:
        """The answers to each pair's `row` under each edit. `donor` names a column, and None is no edit."""
        shape = len(pairs), len(edits)
        said, margin = np.zeros(shape, int), np.zeros(shape)
        before = pairs["said"].to_numpy()
        toward = pairs.get("toward", pairs["said"]).to_numpy()
        for batch in run_prepared(self.classifier, self._edited(pairs, edits, donor)):
            places = np.array(batch.tags)
            pair = places // len(edits)
            logits = self._class_logits(batch.output)
            each = np.arange(len(places))
            said.flat[places] = logits.argmax(1)
            margin.flat[places] = logits[each, toward[pair]] - logits[each, before[pair]]
        self.passes += said.size
        return Replies(said, np.nan_to_num(margin).clip(-_LARGEST_MARGIN, _LARGEST_MARGIN))

    def followed(self, pairs: pd.DataFrame, edit: Edit) -> pd.DataFrame:
        """The pairs, with whether the answer is `toward` with the donor's part, and with the control's."""
        toward = pairs["toward"].to_numpy()
        return pairs.assign(
            with_donor=self.replies(pairs, [edit]).said[:, 0] == toward,
            with_control=self.replies(pairs, [edit], "control").said[:, 0] == toward,
        )

    def answers(self, rows: np.ndarray, label: int, edit: Edit) -> np.ndarray:
        """The answers to pictures of one class under an edit that takes no donor."""
        return self.replies(pd.DataFrame({"row": rows, "said": label}), [edit]).said[:, 0]

    def flips(self, followed: pd.DataFrame) -> Flips:
        """Of pairs that `followed` gave."""
        return difference(
            followed["with_donor"].to_numpy(),
            self.worth(followed["row"], followed["donor"]),
            followed["with_control"].to_numpy(),
            self.worth(followed["row"], followed["control"]),
        )

    def worth(self, *sides: Any) -> float:
        """How many independent pairs some are worth, if each side's rows may repeat or share a unit."""
        units = [self.units[np.asarray(rows)] for rows in sides]
        return min(float(effective_counts(np.zeros(len(each), int), 1, each)[0]) for each in units)

    def _edited(self, pairs: pd.DataFrame, edits: Sequence[Edit | None], donor: str) -> Iterator[Tagged]:
        needs_donor = any(isinstance(edit, Transplant) for edit in edits)
        jobs = zip(pairs["row"], pairs[donor] if needs_donor else [None] * len(pairs), strict=True)
        prepared = mapped_ahead(partial(self._prepared, edits), jobs, decoding_threads(self.classifier))
        return enumerate(tensor for versions in prepared for tensor in versions)

    def _prepared(self, edits: Sequence[Edit | None], rows: tuple[int, int | None]) -> list[Tensor]:
        """Each edit of one picture, which is so decoded only once."""
        row, donor_row = rows
        picture = self.gallery(row)
        donor = None if donor_row is None else fitted(self.gallery(donor_row), picture)
        versions = (picture if edit is None else edit.apply(picture, donor, seed=row) for edit in edits)
        return [self.classifier.prepare(version.restored()) for version in versions]

    def _class_logits(self, output: Tensor) -> np.ndarray:
        """A column for each class, such that the largest is the model's answer at its threshold."""
        logits = self.classifier.logits(output)
        if self.finding is not None:
            yes = logits[:, self.classifier.findings[self.finding]]
            logits = torch.stack([torch.zeros_like(yes), yes], 1)
        if logits.isnan().any():
            raise InputError("The model gives NaN on an edited picture. Leave that edit out of audit.edits.")
        values = logits.cpu().numpy().astype(float)
        if self.threshold is not None:
            values[:, 1] -= special.logit(self.threshold)
        return values


def difference(hits: np.ndarray, worth: float, other_hits: np.ndarray, other_worth: float) -> Flips:
    """One share of hits less another, with Newcombe's interval. `worth` counts independent pictures."""
    shares = np.array([hits.mean(), other_hits.mean()])
    lows, highs = wilson(shares, np.array([worth, other_worth]), critical_value())
    flips = float(shares[0] - shares[1])
    below = np.hypot(shares[0] - lows[0], highs[1] - shares[1])
    above = np.hypot(highs[0] - shares[0], shares[1] - lows[1])
    return Flips(flips, flips - float(below), flips + float(above), len(hits))
