"""Running the model on edited pictures, and counting the answers that flip."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy import special
from torch import Tensor

from wcst.auditing.edits.edit import Edit
from wcst.auditing.edits.transplants import Transplant
from wcst.auditing.inputs.picture import Gallery, fitted
from wcst.auditing.inputs.stream import mapped_ahead
from wcst.auditing.model.batches import Tagged, decoding_threads, run_prepared
from wcst.auditing.model.classifier import Classifier
from wcst.auditing.model.quicker import folded, in_bfloat16
from wcst.auditing.predictions.intervals import critical_value, effective_counts, wilson
from wcst.auditing.settings import FLIPS_THAT_COUNT
from wcst.errors import InputError

_LARGEST_MARGIN = 30
_DONORS_FOR_A_SPREAD = 16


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


@dataclass(frozen=True)
class Measured:
    """The strongest edit of one kind."""

    edit: Edit
    toward: int
    """The class that the answers move to."""
    flips: Flips
    counts: bool
    pairs: pd.DataFrame
    """Each `row` that it was measured on, what the model `said` of it, any `donor`, and `with_donor`:
    whether the answer then was `toward`."""
    source: int | None = None
    """The class that the answers leave. None is every other class."""
    lost: Flips | None = None
    """The accuracy that an edit without a donor costs."""
    explained_by: str | None = None
    """Another edit that counts, for which this one only stands in."""

    @property
    def is_undecided(self) -> bool:
        return not self.counts and self.flips.low <= FLIPS_THAT_COUNT < self.flips.high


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
    _answered: dict[tuple[Edit, int], int] = field(default_factory=dict)

    def speed_up(self, rows: np.ndarray) -> None:
        """Go on with quicker twins of the model, if they agree with it on these rows."""
        pictures = [self.classifier.prepare(self.gallery(row).restored()) for row in rows]
        self.classifier = folded(self.classifier, pictures)
        self.screener = in_bfloat16(self.classifier, pictures)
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

    def answers(self, rows: np.ndarray, edit: Edit) -> np.ndarray:
        """Under an edit that takes no donor. No image is run twice."""
        new = [row for row in dict.fromkeys(rows) if (edit, row) not in self._answered]
        said = self.replies(pd.DataFrame({"row": new, "said": 0}), [edit]).said[:, 0]
        self._answered.update(zip(((edit, row) for row in new), said, strict=True))
        return np.array([self._answered[edit, row] for row in rows], int)

    def measured(self, pairs: pd.DataFrame, edit: Edit) -> Measured:
        """Of an edit with a donor, on pairs that are all toward one class."""
        followed = self.followed(pairs, edit)
        flips = self.flips(followed)
        return Measured(edit, int(pairs["toward"].iloc[0]), flips, flips.low > FLIPS_THAT_COUNT, followed)

    def flips(self, followed: pd.DataFrame) -> Flips:
        """Of pairs that `followed` gave."""
        return difference(
            followed["with_donor"].to_numpy(),
            min(self.worth(followed["row"]), self._worth_by_donor(followed)),
            followed["with_control"].to_numpy(),
            self.worth(followed["row"], followed["control"]),
        )

    def worth(self, *sides: Any) -> float:
        """How many independent pairs some are worth, if each side's rows may repeat or share a unit."""
        units = [self.units[np.asarray(rows)] for rows in sides]
        return min(float(effective_counts(np.zeros(len(each), int), 1, each)[0]) for each in units)

    def _worth_by_donor(self, followed: pd.DataFrame) -> float:
        """A donor's pairs count as one, unless many donors show how little they differ: the design effect."""
        hits, least = followed["with_donor"], self.worth(followed["donor"])
        excess = (hits - hits.mean()).groupby(self.units[followed["donor"]]).sum()
        if least < _DONORS_FOR_A_SPREAD or not excess.any():
            return least
        variance = (excess**2).sum() / len(hits) ** 2 * least / (least - 3)  # As Student's t is wider.
        return max(hits.var(ddof=0) / variance, least)

    def _edited(self, pairs: pd.DataFrame, edits: Sequence[Edit | None], donor: str) -> Iterator[Tagged]:
        work, jobs = partial(self._prepared, edits, donor), pairs.to_dict("records")
        prepared = mapped_ahead(work, jobs, decoding_threads(self.classifier))
        return enumerate(tensor for versions in prepared for tensor in versions)

    def _prepared(self, edits: Sequence[Edit | None], giver: str, pair: Any) -> list[Tensor]:
        """Each edit of one image, which is so decoded only once. A control gives at the donor's place."""
        picture, donor = self.gallery(pair["row"]), None
        if any(isinstance(edit, Transplant) for edit in edits):
            donor = fitted(self.gallery(pair[giver]), picture)
        versions = (
            edit.placed(pair.get("donor")).apply(picture, donor, seed=pair["row"]) if edit else picture
            for edit in edits
        )
        return [self.classifier.prepare(version.restored()) for version in versions]

    def _class_logits(self, output: Tensor) -> np.ndarray:
        """A column for each class, such that the largest is the model's answer at its threshold."""
        logits = self.classifier.logits(output)
        if self.finding is not None:
            yes = logits[:, self.classifier.findings[self.finding]]
            logits = torch.stack([torch.zeros_like(yes), yes], 1)
        if logits.isnan().any():
            raise InputError("The model gives NaN on an edited image. Leave that edit out of audit.edits.")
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
