"""The whole audit of a model. `wcst audit` and `wcst.audit_model` differ only in their `images`."""

import logging
from dataclasses import replace

from wcst.auditing.edits.kinds import Edit
from wcst.auditing.edits.table import edit_of
from wcst.auditing.edits.trying import most_passes, try_edits
from wcst.auditing.inputs.images import Images
from wcst.auditing.inputs.stream import temporary_rows
from wcst.auditing.looks import VIEWS
from wcst.auditing.model.classifier import Classifier
from wcst.auditing.model.predict import embed, predict
from wcst.auditing.outcome import outcomes_of
from wcst.auditing.remedies.fitting import Workshop
from wcst.auditing.remedies.mending import mend
from wcst.auditing.remedies.targets import aimed_at, remedy_rows
from wcst.auditing.report.presented import Audit, Findings, presented
from wcst.auditing.report.terminal import printable
from wcst.auditing.settings import FOUND_SOMETHING, Settings
from wcst.auditing.steps import step
from wcst.auditing.tables import slices_of, with_pictures
from wcst.networks.training.settings import Precision


def run_audit(
    model: Classifier,
    images: Images,
    kinds: list[Edit],
    settings: Settings,
    embedding: Classifier | None = None,
    precision: Precision = "auto",
) -> Audit | Findings:
    """`kinds` are the edits to try. Slices are sought in any `embedding`. Remedies train in `precision`."""
    with temporary_rows(len(images)) as kept:
        with step("predicting", len(images)):
            predicted = predict(model, images, kept)
        if embedding:
            with step("embedding", len(images)):
                embed(embedding, images, kept)
        views = [kept[name] for name in (["embedding"] if embedding else VIEWS)]

        outcomes = outcomes_of(predicted, settings)
        slices = slices_of(outcomes, views, settings.slices)
        with step("editing", most_passes(outcomes)):
            edited = try_edits(model, images.picture, outcomes, slices, kinds, settings.threshold)
        found = presented(with_pictures(outcomes, slices, edited, kept["factors"][:], images.picture))
        logging.getLogger("wcst").info(printable(f"Status: {found.status}. {found.headline}"))

        remedies: list[str] = [*dict.fromkeys(settings.tried)] if found.status in FOUND_SOMETHING else []
        # A model with several findings gets no remedy, so any one of them serves to say so.
        outcome, edits = outcomes[0], edited[0]["edits"]
        rows = remedy_rows(outcome, views, settings.slices, edits if remedies else None)
        aims = [edit_of(row, kinds) for row in aimed_at(edits).to_dict("records")]
        features = kept["features"] if predicted.head else None
        shop = Workshop(rows, images.picture, aims, features, predicted.head, settings, precision)
        return replace(found, mending=mend(model, shop, remedies, kinds, edits))
