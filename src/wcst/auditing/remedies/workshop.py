"""All that the remedies work with, but for the model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from wcst.auditing.edits.degradations import Degradation
from wcst.auditing.edits.edit import Edit
from wcst.auditing.edits.regions import widened
from wcst.auditing.edits.transplants import Roaming, Transplant
from wcst.auditing.edits.trying import Edited
from wcst.auditing.inputs.picture import Gallery
from wcst.auditing.inputs.stream import mapped_ahead
from wcst.auditing.model.batches import Batch, decoding_threads, run_prepared
from wcst.auditing.model.classifier import Classifier
from wcst.auditing.model.quicker import folded
from wcst.auditing.outcome import Outcome
from wcst.auditing.remedies.targets import FIT, aimed_at, evenly, remedy_rows
from wcst.auditing.settings import Settings
from wcst.auditing.slices import Views
from wcst.auditing.steps import step
from wcst.networks.training.settings import Precision

_MOST_LOCATED = 1200
_PICTURES_TO_AGREE_ON = 8


class Inapplicable(Exception):
    """The message says why a remedy cannot be tried on this model or data."""


@dataclass(frozen=True)
class Workshop:
    outcome: Outcome
    rows: pd.DataFrame
    """Those of `remedy_rows`."""
    gallery: Gallery
    aims: list[Edit]
    """The edits that the remedies aim at."""
    settings: Settings
    head: str | None = None
    features: Any = None
    """What goes into the layer `head`, with a row for each image."""
    precision: Precision = "auto"

    def of_role(self, *roles: str) -> pd.DataFrame:
        return self.rows[self.rows["role"].isin(roles)]

    def run(self, model: Classifier, cases: pd.DataFrame) -> Iterator[Batch]:
        """The model's outputs for some of the rows, in their order."""
        by_name = {edit.name: edit for edit in self.aims}

        def prepared(case: Any) -> Tensor:
            picture = self.gallery(case.row)
            if pd.notna(case.edit):
                donor = self.gallery(case.donor) if case.donor >= 0 else None
                picture = by_name[case.edit].placed(case.row, case.donor).apply(picture, donor, seed=case.row)
            return model.prepare(picture.restored())

        return run_prepared(
            model, enumerate(mapped_ahead(prepared, cases.itertuples(), decoding_threads(model)))
        )

    def predicted(self, model: Classifier, cases: pd.DataFrame) -> np.ndarray:
        if cases.empty:
            return np.empty(0, int)
        batches = self.run(self.quicker(model), cases)
        return self.classes_of(
            np.concatenate([model.logits(each.output).softmax(1).cpu() for each in batches])
        )

    def quicker(self, model: Classifier) -> Classifier:
        """A twin of the model as it now is."""
        rows = self.rows["row"].head(_PICTURES_TO_AGREE_ON)
        return folded(model, [model.prepare(self.gallery(row).restored()) for row in rows])

    def classes_of(self, chances: np.ndarray) -> np.ndarray:
        threshold = self.settings.threshold
        return chances.argmax(1) if threshold is None else (chances[:, 1] >= threshold).astype(int)


def workshop_for(
    outcome: Outcome, edited: Edited | None, views: Views, gallery: Gallery, settings: Settings
) -> Workshop:
    """Without `edited`, no remedy aims at an edit."""
    edits = None if edited is None or outcome.about["findings"] else edited.edits
    rows = remedy_rows(outcome, views, settings.slices, edits)
    aims = (
        []
        if edited is None or edits is None
        else [edited.measured[name].edit for name in aimed_at(edits)["edit"]]
    )
    if any(isinstance(edit, Roaming) for edit in aims):
        # To swap a spot or a part, one must know where each image has it, and that takes a network's passes.
        cases, fit = (
            rows[rows["edit"].notna()],
            evenly(rows[rows["role"] == FIT], _MOST_LOCATED, settings.remedies.seed),
        )
        located = sorted({*fit["row"], *cases["row"], *cases["donor"]} - {-1})
        with step("finding what to swap in each image", 5 * len(located)):
            aims = [
                replace(edit, masks=edit.locate(located))
                if isinstance(edit, Roaming) and edit.locate
                else edit
                for edit in aims
            ]
    return Workshop(outcome, rows, gallery, aims, settings)


class Drawn:
    """Random training images of each group, which are edited if the remedy is `edited`.

    Each edit then takes its part from a donor of any group, so that the part tells nothing of the label. One
    without a donor is applied to half of the images.
    """

    def __init__(self, model: Classifier, shop: Workshop, is_edited: bool) -> None:
        self._model, self._gallery = model, shop.gallery
        self._edits = _to_train_with(shop.aims) if is_edited else []
        rows = shop.of_role(FIT)
        for edit in self._edits:
            rows = rows[rows["row"].isin(edit.masks)] if isinstance(edit, Roaming) else rows
        self._groups = [each["row"].to_numpy() for _, each in rows.groupby("group")]
        self.classes = rows.groupby("group")["class"].first().to_numpy()
        """Of each group."""

    def prepared(self, groups: Sequence[int], seeds: Sequence[int]) -> Iterator[Tensor]:
        return mapped_ahead(self._one, zip(groups, seeds, strict=True), decoding_threads(self._model))

    def _one(self, wanted: tuple[int, int]) -> Tensor:
        group, seed = wanted
        random = np.random.default_rng(seed)
        picture = self._gallery(row := random.choice(self._groups[group]))
        donor = random.choice(self._groups[random.integers(len(self._groups))])
        for edit in self._edits:
            if isinstance(edit, Transplant):
                picture = edit.placed(row, donor).apply(picture, self._gallery(donor))
            elif random.random() < 0.5:
                picture = edit.apply(picture)
        return self._model.prepare(picture.restored())


def _to_train_with(aims: list[Edit]) -> list[Edit]:
    if not aims:
        raise Inapplicable("no edit counts")
    if all(isinstance(edit, Degradation) for edit in aims):
        raise Inapplicable("a degradation can be added to an image, but not taken off it")
    return [widened(edit) for edit in aims]
