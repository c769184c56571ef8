"""Saving results from Snakemake, which deletes a job's before it starts, and a group's if a member fails."""

import shutil
from collections.abc import Container, Iterable
from pathlib import Path

from wcst.pipeline.execute import storable
from wcst.provenance.clean import OUTDATED
from wcst.provenance.records import (
    SUFFIX,
    Record,
    changed_inputs,
    file_problem,
    read_record,
    record_path,
    result_path,
)
from wcst.provenance.store import Store
from wcst.staleness.job import Job
from wcst.staleness.judge import unfinished_mark


def safeguard(job: Job, store: Store) -> None:
    """Before a job runs again, see that what it made last time is in the store."""
    records = {role: record for role, path in job.outputs.items() if (record := read_record(path))}
    here = {role: record for role, record in records.items() if job.outputs[role].exists()}
    if not here:
        return
    files = {role: job.outputs[role] for role in here}
    if storable(job, files) and not store.holds(here):
        intact = {role: record for role, record in here.items() if not file_problem(files[role], record)}
        if intact:
            store.put(intact, files)
    unfinished_mark(job).parent.mkdir(parents=True, exist_ok=True)
    unfinished_mark(job).touch()


def put_back(job: Job, store: Store) -> None:
    """After a job that may not have finished, make its files what its records say."""
    recorded = {path: record for path in job.outputs.values() if (record := read_record(path))}
    lost = [
        path for path, record in recorded.items() if file_problem(path, record) and not record["temporary"]
    ]
    if all([store.fetch(recorded[path], path) for path in lost]):  # noqa: C419
        unfinished_mark(job).unlink(missing_ok=True)


def remove_leftovers(jobs: Iterable[Job]) -> None:
    """Those of jobs that were killed while writing."""
    for path in (path for job in jobs for path in job.outputs.values()):
        for leftover in path.parent.glob("." + "[0-9a-f]" * 12 + ".*"):
            if result_path(leftover).name[14:] == path.name:
                leftover.unlink(missing_ok=True)


def set_aside_outdated(root: Path, planned: Container[Path]) -> int:
    """Results that left the study are never made again, so once their inputs change they would mislead."""
    paths = (result_path(path) for path in root.glob(f"[!.]*/**/*{SUFFIX}"))
    left = {path: record for path in paths if path not in planned and (record := read_record(path))}

    def outdated(record: Record) -> bool:
        changed = changed_inputs(record, lambda used: read_record(root / used))
        return bool(changed) or any(root / used["path"] in moved for used in record["inputs"])

    moved: set[Path] = set()
    while more := {path for path, record in left.items() if path not in moved and outdated(record)}:
        moved |= more
    for path in filter(Path.exists, [*moved, *map(record_path, moved)]):
        target = root / OUTDATED / path.relative_to(root)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(target, ignore_errors=True)
        path.replace(target)
    return len(moved)
