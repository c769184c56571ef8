"""One remedy's weights, and its answers on the rows that choose and that test."""

import json
from dataclasses import replace
from typing import Any

from wcst.auditing.pictures.classifier import load
from wcst.auditing.pictures.gallery import file_gallery
from wcst.auditing.pictures.remedies import try_remedy
from wcst.auditing.pictures.stream import open_rows
from wcst.auditing.settings import RemedySettings
from wcst.csvfile import read_csv
from wcst.engine.jobs.task import Task, start
from wcst.engine.jobs.workbench import Workbench
from wcst.networks.loading.spec import ModelSpec
from wcst.networks.training.arithmetic import resolve_precision


def run(
    task: Task,
    remedy: str,
    model: ModelSpec,
    remedies: RemedySettings,
    precision: Any,
    threshold: float | None = None,
) -> None:
    bench = Workbench(task)
    classifier = load(model, task.input("model"), bench.device)
    settings = replace(remedies, precision=precision, threshold=threshold)
    rows, edits = read_csv(task.input("roles")), read_csv(task.input("edits"))
    gallery = file_gallery(read_csv(task.input("pictures")), task.sources["images"])
    if remedy != "last_layer":
        task.used.update(precision=resolve_precision(precision, bench.device), trains=True)
    with open_rows(task.input("outputs")) as outputs:
        head = json.loads(outputs["about"][()])["head"]
        answers = try_remedy(
            remedy, classifier, rows, gallery, edits, outputs.get("features"), head, settings
        )
    bench.write(answers, "answers")
    classifier.write(task.outputs["weights"])


if __name__ == "__main__":
    start(run)
