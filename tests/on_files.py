"""The audit of image files as the pipeline's job runs it, but in this process."""

from wcst.auditing.edits.kinds import edits_named
from wcst.auditing.inputs.files import ImageFiles
from wcst.auditing.inputs.stream import temporary_rows
from wcst.auditing.model.predict import predict
from wcst.auditing.model.trial import fetch_model
from wcst.auditing.outcome import outcomes_of
from wcst.auditing.run import run_audit
from wcst.auditing.settings import Settings


def audited(spec, listing, folder, edits=(), tried=(), classes=None, **settings):
    images = ImageFiles(listing, folder)
    model = fetch_model(spec, images, classes)
    return run_audit(model, images, edits_named(edits), Settings(tried=list(tried), **settings))


def outcomes(spec, listing, folder, classes=None, threshold=None):
    """Its first steps alone."""
    images = ImageFiles(listing, folder)
    with temporary_rows(len(images)) as kept:
        return outcomes_of(predict(fetch_model(spec, images, classes), images, kept), Settings(threshold))
