"""All that the model's answers show."""

from wcst.auditing.pictures.gallery import file_gallery
from wcst.auditing.pictures.listing import Listing
from wcst.auditing.pictures.looks import open_views
from wcst.auditing.pictures.outcome import read_outcomes
from wcst.auditing.pictures.stream import open_rows
from wcst.auditing.pictures.tables import examine_model, slices_of
from wcst.auditing.pictures.targets import remedy_rows
from wcst.auditing.predictions.sections import stored
from wcst.auditing.settings import SliceSettings, Thresholds
from wcst.csvfile import read_csv, write_csv
from wcst.engine.jobs.task import Task, start
from wcst.files import write_json


def run(task: Task, thresholds: Thresholds, slices: SliceSettings, threshold: float | None = None) -> None:
    listing = Listing.read(task.input("pictures"), task.input("cues"), task.input("facts"))
    outcomes = read_outcomes(listing, task.input("outputs"), thresholds, threshold)
    views = open_views(task.input("looks"), *task.inputs.get("embedding", []))
    factors = open_rows(task.input("looks"))["factors"][:]
    edited = {role: read_csv(task.input(role)) for role in ("edits", "untried", "slice_causes")}
    gallery = file_gallery(listing.rows, task.sources["images"])

    found = examine_model(outcomes, slices_of(outcomes, views, slices), factors, gallery, edited)
    summary, tables = stored(found)
    # A model with several findings gets no remedy, so any one of them serves to say so.
    tables["roles"] = remedy_rows(outcomes[0], views, slices, edited["edits"])
    write_json(task.outputs["summary"], summary)
    for role in task.outputs.keys() - {"summary"}:
        write_csv(task.outputs[role], tables[role])


if __name__ == "__main__":
    start(run)
