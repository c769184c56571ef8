"""Finished results, set aside by key. If one job of a pack fails, Snakemake deletes all its outputs."""

import os
import shutil
from pathlib import Path

from wcst.files import atomic, sha256
from wcst.pipeline.orders import WORK
from wcst.plan.job import Job
from wcst.provenance.records import SUFFIX, changed_inputs, read_record


def _link(source: Path, target: Path) -> None:
    with atomic(target) as temporary:
        try:
            os.link(source, temporary)
        except OSError:
            shutil.copyfile(source, temporary)


def _move_all(job: Job, source: Path, target: Path) -> None:
    for suffix in ("", SUFFIX):  # Records last: a result without one does not count.
        for path in job.outputs.values():
            _link(source / (path + suffix), target / (path + suffix))


def shelve(root: Path, job: Job) -> None:
    _move_all(job, root, root / WORK / "shelf" / job.key)


def restore(root: Path, job: Job) -> bool:
    """Put a job's results back, if they are whole and were made from the inputs that are there now."""
    shelf = root / WORK / "shelf" / job.key
    for path in job.outputs.values():
        record = read_record(shelf / path)
        if not record or not (shelf / path).is_file() or sha256(shelf / path) != record["sha256"]:
            return False
        if changed_inputs(record, lambda used: read_record(root / used)):
            return False
    _move_all(job, shelf, root)
    return True


def clear_shelf(root: Path) -> None:
    shutil.rmtree(root / WORK / "shelf", ignore_errors=True)
