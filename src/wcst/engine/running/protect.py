"""Saving results from Snakemake, which deletes a job's before it starts, and a group's if a member fails."""

import os
import re
import shutil
from collections.abc import Container, Iterable
from pathlib import Path

from wcst.engine.provenance.records import (
    DISPLACED,
    OUTDATED,
    SUFFIX,
    Record,
    changed_inputs,
    contents,
    file_problem,
    is_as_recorded,
    read_record,
    record_path,
    result_path,
)
from wcst.engine.provenance.store import Store
from wcst.engine.running.execute import is_storable
from wcst.engine.staleness.hashes import is_intact
from wcst.engine.staleness.job import Job
from wcst.errors import InputError

_TEMPORARY_NAME = re.compile(r"\.[0-9a-f]{12}\.(?P<final>.*)")  # As `wcst.files.atomic` makes them.


def read_sources(jobs: Iterable[Job]) -> set[Path]:
    """The resolved paths of the files and folders that the study names as its sources."""
    named = {source.path for job in jobs for source in job.locations.values() if not source.url}
    return {Path(path).expanduser().resolve() for path in named}


def replacers(jobs: Iterable[Job]) -> dict[str, str]:
    """For each file that is there and that one of these jobs would replace, that job's first output."""
    return {
        str(path.resolve()): str(job.first_output)
        for job in jobs
        for path in (*job.outputs.values(), *(job.root / name for name in job.handling.may_replace))
        if path.exists()
    }


def would_be_lost(path: Path) -> InputError:
    return InputError(
        f"{os.path.relpath(path)} is read by this run, which would also replace it. Copy it out of that "
        "folder, or give the study or audit another name."
    )


def safeguard(job: Job, store: Store) -> dict[Path, Path]:
    """Before a job runs, see that its earlier results are in the store, and set any other file there aside.

    Returns the copy of each file that was set aside.
    """
    if not job.handling.recorded:
        return {}
    intact = {}
    copies = {}
    for role, path in job.outputs.items():
        record = read_record(path)
        if record and is_intact(path, record):
            intact[role] = record
        elif path.exists():
            copies[path] = _copy_aside(path, job.root)
    files = {role: job.outputs[role] for role in intact}
    if intact and is_storable(job, files):
        store.put(intact, files, to_be_replaced=True)
    if intact or copies:
        job.unfinished_mark.parent.mkdir(parents=True, exist_ok=True)
        job.unfinished_mark.touch()
    return copies


def put_back(job: Job, store: Store) -> None:
    """After a job that may not have finished, make its files what its records say."""
    all_are_back = True
    for path in job.outputs.values():
        record = read_record(path)
        is_lost = record and not record["temporary"] and file_problem(path, record)
        if record and is_lost and not store.fetch(record, path):
            all_are_back = False
    if all_are_back:
        job.unfinished_mark.unlink(missing_ok=True)


def remove_leftovers(job: Job) -> None:
    """Remove the temporary files of a job that was killed while it wrote an output or a record."""
    for path in job.outputs.values():
        for hidden in path.parent.glob(".*"):
            match = _TEMPORARY_NAME.fullmatch(hidden.name)
            if match and match["final"] in (path.name, record_path(path).name):
                hidden.unlink(missing_ok=True)


def undo_hard_links(job: Job, store: Store) -> None:
    """An earlier release linked results to the store, so that saving over one changed others."""
    if not job.built_in:
        return
    for path in job.outputs.values():
        if path.is_file() and path.stat().st_nlink > 1 and (record := read_record(path)):
            store.separate(path, record)


def set_aside_outdated(root: Path, planned: Container[Path], read: Container[Path]) -> int:
    """Move the results that have left the study and whose inputs have changed, and return their number.

    They are never made again, so they would mislead. One that is `read` as a source stays.
    """
    results = map(result_path, root.glob(f"[!.]*/**/*{SUFFIX}"))
    unused = (path for path in results if path not in planned and path.resolve() not in read)
    left = {path: record for path in unused if (record := read_record(path))}
    outdated: set[Path] = set()

    def is_outdated(record: Record) -> bool:
        has_changed_input = bool(changed_inputs(record, lambda path: read_record(root / path)))
        return has_changed_input or any(root / used["path"] in outdated for used in record["inputs"])

    while more := {path for path, record in left.items() if path not in outdated and is_outdated(record)}:
        outdated |= more
    for result in outdated:
        _move_to_outdated(result, root)
    return len(outdated)


def _move_to_outdated(result: Path, root: Path) -> None:
    target = root / OUTDATED / result.relative_to(root)
    target.parent.mkdir(parents=True, exist_ok=True)
    if result.exists():
        if target.exists() and not is_as_recorded(target):
            _copy_aside(target, root)
        shutil.rmtree(target, ignore_errors=True)
        result.replace(target)
    record_path(result).replace(record_path(target))


def _copy_aside(path: Path, root: Path) -> Path:
    """Copy a file or folder to a free name under `displaced/`, unless an earlier run has."""
    first_choice = root / DISPLACED / path.relative_to(root)
    first_choice.parent.mkdir(parents=True, exist_ok=True)
    target = first_choice
    number = 1
    while target.exists():
        if contents(target) == contents(path):
            return target
        number += 1
        target = first_choice.with_stem(f"{first_choice.stem}-{number}")
    if path.is_dir():
        shutil.copytree(path, target, symlinks=True)
    else:
        shutil.copy2(path, target)
    return target
