"""The whole audit of a model. `wcst audit` and `wcst.audit_model` differ only in their `images`."""

import logging
from dataclasses import replace

import pandas as pd

from wcst.auditing.edits.edit import Edit
from wcst.auditing.edits.kinds import Own
from wcst.auditing.edits.trying import try_edits
from wcst.auditing.inputs.images import Images
from wcst.auditing.inputs.stream import remembering, temporary_rows
from wcst.auditing.inputs.subject import Subject, with_subject
from wcst.auditing.leaks import Leaks
from wcst.auditing.looks import VIEWS
from wcst.auditing.model.batches import decoding_threads
from wcst.auditing.model.classifier import Classifier
from wcst.auditing.model.predict import embed, predict
from wcst.auditing.model.shrinking import shrinking
from wcst.auditing.outcome import outcomes_of
from wcst.auditing.parts import MOST_CLUSTERED, Parts
from wcst.auditing.remedies.mending import mend
from wcst.auditing.remedies.workshop import workshop_for
from wcst.auditing.report.presented import Audit, Findings, presented
from wcst.auditing.report.terminal import printable
from wcst.auditing.settings import FOUND_SOMETHING, Settings
from wcst.auditing.steps import step
from wcst.auditing.tables import Seen, slices_of, with_pictures
from wcst.networks.training.settings import Precision


def run_audit(
    model: Classifier,
    images: Images,
    kinds: list[Edit],
    settings: Settings,
    *,
    subject: Subject | None = None,
    embedding: Classifier | None = None,
    parts_network: Classifier | None = None,
    precision: Precision = "auto",
) -> Audit | Findings:
    """`kinds` are the edits to try. Slices and copies are sought in any `embedding`."""
    # The user's own edit may count in pixels, so it gets the images at their own size.
    gallery = (
        images.picture if any(isinstance(kind, Own) for kind in kinds) else shrinking(images.picture, model)
    )
    gallery = remembering(with_subject(gallery, subject) if subject else gallery)
    with temporary_rows(len(images)) as kept:
        with step("predicting", len(images)):
            predicted = predict(model, images, kept)
        if embedding:
            with step("embedding", len(images)):
                embed(embedding, images, kept)
        views = [kept[name] for name in (["embedding"] if embedding else VIEWS)]
        parts = None
        if parts_network:
            with step("finding parts", min(len(images), MOST_CLUSTERED)):
                parts = Parts(
                    parts_network,
                    images.picture,
                    pd.Series(predicted.answers["picture"])[predicted.answers["read"]],
                )

        leaks = Leaks(predicted, kept, images.picture, decoding_threads(model))
        outcomes = outcomes_of(predicted, settings, leaks.left_out)
        slices = slices_of(outcomes, views, settings.slices)
        edited = try_edits(model, gallery, outcomes, slices, kinds, parts, settings)
        seen = Seen(images, gallery, kept["factors"][:], leaks)
        found = presented(with_pictures(outcomes, slices, edited, seen))
        logging.getLogger("wcst").info(printable(f"Status: {found.status}. {found.headline}"))

        remedies: list[str] = [*dict.fromkeys(settings.tried)] if found.status in FOUND_SOMETHING else []
        # A model with several findings gets no remedy, so any one of them serves to say so.
        shop = workshop_for(outcomes[0], edited[0] if remedies else None, views, gallery, settings)
        shop = replace(
            shop, head=predicted.head, features=predicted.head and kept["features"], precision=precision
        )
        return replace(found, mending=mend(model, shop, remedies, edited[0]))
