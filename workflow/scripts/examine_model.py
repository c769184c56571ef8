"""All that the model's answers show."""

from wcst.auditing.pictures.listing import Listing
from wcst.auditing.pictures.looks import VIEWS
from wcst.auditing.pictures.outcome import read_outcomes
from wcst.auditing.pictures.stream import open_rows
from wcst.auditing.pictures.tables import examine_model
from wcst.auditing.settings import SliceSettings, Thresholds
from wcst.csvfile import write_csv
from wcst.engine.jobs.task import Task, start
from wcst.files import write_json


def run(task: Task, thresholds: Thresholds, slices: SliceSettings, threshold: float | None = None) -> None:
    listing = Listing.read(*map(task.input, ("pictures", "cues", "facts")))
    outcomes = read_outcomes(listing, task.input("outputs"), thresholds, threshold)
    looks, embedded = open_rows(task.input("looks")), task.inputs.get("embedding")
    views = [open_rows(embedded[0])["features"]] if embedded else [looks[name] for name in VIEWS]
    tables, summary = examine_model(outcomes, views, looks["factors"][:], slices, task.sources["images"])
    for role, table in tables.items():
        write_csv(task.outputs[role], table)
    write_json(task.outputs["summary"], summary)


if __name__ == "__main__":
    start(run)
