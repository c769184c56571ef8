"""All that the model's answers show."""

from wcst.auditing import tables
from wcst.auditing.listing import Listing
from wcst.auditing.looks import VIEWS
from wcst.auditing.outcome import Outcome
from wcst.auditing.settings import SliceSettings, Thresholds
from wcst.auditing.slices import find_slices
from wcst.auditing.stream import open_rows
from wcst.auditing.targets import remedy_rows
from wcst.csvfile import write_csv
from wcst.files import write_json
from wcst.jobs.task import Task, start


def run(task: Task, thresholds: Thresholds, slices: SliceSettings) -> None:
    listing = Listing.read(*map(task.input, ("pictures", "cues", "facts")))
    outcome, looks = Outcome.read(listing, task.input("outputs"), thresholds), open_rows(task.input("looks"))
    embedded = task.inputs.get("embedding")
    views = [open_rows(embedded[0])["features"]] if embedded else [looks[name] for name in VIEWS]
    found = find_slices(views, outcome.labels.codes, outcome.wrong, outcome.unseen, outcome.units, slices)
    made = {
        "predictions": outcome.predictions(),
        "suspect_labels": outcome.suspect_labels(),
        "cues": tables.cue_table(outcome),
        "groups": outcome.audit.groups,
        "slices": tables.slice_members(outcome, found),
        "slices_summary": tables.slice_summary(outcome, found, looks["factors"][:]),
        "skipped": outcome.skipped(),
        "thumbnails": tables.slice_pictures(outcome, found, task.sources["images"]),
        "roles": remedy_rows(outcome, views, slices),
    }
    for role, table in made.items():
        write_csv(task.outputs[role], table)
    write_json(task.outputs["summary"], tables.summary(outcome, made["slices_summary"]))


if __name__ == "__main__":
    start(run)
