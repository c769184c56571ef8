"""How many of the model's answers each edit flips, and which edit explains each slice."""

from wcst.auditing.pictures.classifier import load
from wcst.auditing.pictures.edits.tables import edits_named, try_edits
from wcst.auditing.pictures.gallery import file_gallery
from wcst.auditing.pictures.listing import Listing
from wcst.auditing.pictures.looks import open_views
from wcst.auditing.pictures.outcome import read_outcomes
from wcst.auditing.pictures.tables import slices_of
from wcst.auditing.settings import SliceSettings
from wcst.csvfile import write_csv
from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.networks.loading.spec import ModelSpec


def run(
    task: Task, model: ModelSpec, edits: list[str], slices: SliceSettings, threshold: float | None = None
) -> None:
    classifier = load(model, task.input("model"), Workbench(task).device)
    listing = Listing.without_cues(task.input("pictures"))
    outcomes = read_outcomes(listing, task.input("outputs"), threshold=threshold)
    found = slices_of(outcomes, open_views(task.input("looks"), *task.inputs.get("embedding", [])), slices)
    gallery = file_gallery(listing.rows, task.sources["images"])
    for role, table in try_edits(classifier, gallery, outcomes, found, edits_named(edits), threshold).items():
        write_csv(task.outputs[role], table)


if __name__ == "__main__":
    start(run)
