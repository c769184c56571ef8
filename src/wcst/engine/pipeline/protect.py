"""Saving results from Snakemake, which deletes a job's before it starts, and a group's if a member fails."""

import shutil
from collections.abc import Container, Iterable, Iterator
from pathlib import Path

from wcst.engine.pipeline.execute import storable
from wcst.engine.provenance.clean import OUTDATED, is_as_recorded
from wcst.engine.provenance.records import (
    DISPLACED,
    SUFFIX,
    Record,
    changed_inputs,
    contents,
    file_problem,
    read_record,
    record_path,
    result_path,
)
from wcst.engine.provenance.store import Store
from wcst.engine.staleness.hashes import is_intact
from wcst.engine.staleness.job import Job
from wcst.engine.staleness.judge import unfinished_mark


def safeguard(job: Job, store: Store) -> list[tuple[Path, Path]]:
    """Before a job runs, see that what it made last time is in the store, and that all else is set aside.

    Returns each file that was set aside, and where its copy is.
    """
    if not job.handling.recorded:
        return []
    intact, displaced = {}, []
    for role, path in job.outputs.items():
        if (record := read_record(path)) and is_intact(path, record):
            intact[role] = record
        elif path.exists():
            displaced.append((path, _displace(path, job.root)))
    files = {role: job.outputs[role] for role in intact}
    if intact and storable(job, files):
        store.put(intact, files, to_be_replaced=True)
    if intact or displaced:
        unfinished_mark(job).parent.mkdir(parents=True, exist_ok=True)
        unfinished_mark(job).touch()
    return displaced


def _displace(path: Path, root: Path) -> Path:
    """Copy it to a name that is free, unless an earlier run has."""
    first = root / DISPLACED / path.relative_to(root)
    first.parent.mkdir(parents=True, exist_ok=True)
    target, number = first, 1
    while target.exists():
        if contents(target) == contents(path):
            return target
        number += 1
        target = first.with_stem(f"{first.stem}-{number}")
    return shutil.copytree(path, target, symlinks=True) if path.is_dir() else Path(shutil.copy2(path, target))


def linked_results(job: Job) -> Iterator[tuple[Path, Record]]:
    """Those of wcst's own results whose bytes another file shares."""
    for path in job.outputs.values() if job.built_in else ():
        if path.is_file() and path.stat().st_nlink > 1 and (record := read_record(path)):
            yield path, record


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
        if path in moved and target.exists() and not is_as_recorded(target):
            _displace(target, root)
        shutil.rmtree(target, ignore_errors=True)
        path.replace(target)
    return len(moved)
