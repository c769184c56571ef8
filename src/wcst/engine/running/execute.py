"""The steps of one job: checking its inputs, restoring or computing its results, and writing their records.

`Run.perform` takes them in turn. The `plan` is the part of the job's record that is known before it runs, and
`written_at` has the path at which each output is written: its own, or that in a rule's shadow folder.
"""

import json
import logging
import pickle
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from wcst.engine.jobs.runner import report_file
from wcst.engine.jobs.task import Task
from wcst.engine.provenance.own_code import keep_code
from wcst.engine.provenance.records import Record, contents, read_record, record_path
from wcst.engine.provenance.store import Records, Store, action_of
from wcst.engine.running import recording
from wcst.engine.staleness.fingerprint import Fingerprints
from wcst.engine.staleness.hashes import is_intact
from wcst.engine.staleness.job import Job
from wcst.engine.staleness.sources import hash_source, is_here
from wcst.errors import InputError
from wcst.files import write_json
from wcst.home import Home

Command = Callable[[Task, Path], None]
"""Runs a rule's command, and raises if that fails. It is given the task and the file that holds it."""


class ScriptError(Exception):
    """A failure that the script's process has put into words."""


def input_record(path: Path, patience: float = 0) -> Record:
    """The record of an input that is intact. A network file system may need `patience` seconds to show it."""
    deadline = time.monotonic() + patience
    while not (record := read_record(path)) and time.monotonic() < deadline:
        time.sleep(1)
    if not record or not path.exists():
        raise InputError(f"The input {path} or its record is missing. Run the study again.")
    check_input(path, record)
    return record


def check_input(path: Path, record: Record) -> None:
    if not is_intact(path, record):
        raise InputError(f"The input {path} was changed after it was made. Delete it, and run again.")


def restore(
    job: Job, plan: Record, store: Store, fingerprints: Fingerprints, written_at: Mapping[str, Path]
) -> bool:
    """Take the job's results from the store and record them. False if the store does not have them."""
    for stored in store.candidates(action_of(plan)):
        earlier = stored[min(stored)]
        if stored.keys() != written_at.keys() or fingerprints.changed(earlier["loaded"]):
            continue
        if all(store.fetch(stored[role], path) for role, path in written_at.items()):
            shared = recording.reused(plan, earlier)
            if not shared["kept"]:  # A kept result was made by other code than today's.
                own_files = fingerprints.own_files(job.modules, shared["loaded"])
                shared["own_code"] = _keep_own_code(job, own_files, fingerprints)
            _write_records(job, shared, stored)
            return True
    return False


def task_of(job: Job, plan: Record, fingerprints: Fingerprints, device: str, threads: int) -> Task:
    files = fingerprints.files(job.modules)
    return Task(
        key=job.key,
        title=job.title,
        settings=job.settings | job.uncounted_settings,
        inputs=job.inputs,
        outputs=job.outputs,
        sources={role: Path(source.path).expanduser() for role, source in job.locations.items()},
        device=device,
        threads=threads,
        log=job.log,
        state=job.state_file,
        state_key=action_of(plan),
        planned_code={
            path.resolve(): (name, fingerprints.parsed(name, path).source)
            for name, path in files.items()
            if path.suffix == ".py"
        },
        imports=fingerprints.imports(job.modules),
        runs_users_code=any(not name.startswith("wcst.") and "/" not in name for name in job.modules[1:]),
    )


def compute(job: Job, plan: Record, task: Task, command: Command, fingerprints: Fingerprints) -> Record:
    """Run the job's command. Returns the fields that the records of all its outputs share."""
    home = Home.installed()
    facts: dict[str, Any] = {
        "started": recording.now(),
        "git": recording.git_state(home),
        "threads": task.threads,
    }
    start = time.monotonic()
    _check_sources(job)
    facts |= _run_command(task, command)
    facts["seconds"] = round(time.monotonic() - start, 2)
    _check_sources(job)  # One may have been edited while the job read it.
    job.state_file.unlink(missing_ok=True)

    own_files = fingerprints.own_files(job.modules, facts.get("loaded", {}))
    if facts["git"]["commit"] and not recording.are_committed(home, own_files.values()):
        facts["git"]["dirty"] = True
    facts["own_code"] = _keep_own_code(job, own_files, fingerprints)
    return recording.computed(plan, facts)


def record(job: Job, shared: Record, store: Store, written_at: Mapping[str, Path]) -> None:
    """Write a record beside each output that was computed, and put the outputs in the store."""
    records = _write_records(job, shared, {role: contents(path) for role, path in written_at.items()})
    if is_storable(job, written_at):
        try:
            store.put(records, written_at)
        except OSError as error:
            logging.getLogger("wcst").warning(f"{job.name} is made, but is not in the store: {error}")


def is_storable(job: Job, files: Mapping[str, Path]) -> bool:
    return not job.temporary and all(path.is_file() and not path.is_symlink() for path in files.values())


def _run_command(task: Task, command: Command) -> dict[str, Any]:
    """Returns the report of the script's process."""
    with TemporaryDirectory() as folder:
        task_file = Path(folder, "task")
        task_file.write_bytes(pickle.dumps(task, protocol=4))  # The job's Python may be another than this.
        try:
            command(task, task_file)
        except Exception:
            if message := _read_report(task_file).get("error"):
                raise ScriptError(message) from None
            raise
        return _read_report(task_file)


def _read_report(task_file: Path) -> dict[str, Any]:
    try:
        return json.loads(report_file(task_file).read_text())
    except (OSError, ValueError):  # A shell command leaves no report, and nor does a process that was killed.
        return {}


def _check_sources(job: Job) -> None:
    for role, source in job.locations.items():
        expected = job.sources[role]
        if not is_here(source):
            raise InputError(f"{source.key}: {expected['name']} is not on this machine. Put it back.")
        found = hash_source(source)
        if found != expected["sha256"]:
            way_out = "Delete it, and run again." if source.url else "If it has just changed, run again."
            raise InputError(
                f"{source.key}: the checksum of {source.path} is {found}, not {expected['sha256']}. {way_out}"
            )


def _keep_own_code(job: Job, files: Mapping[str, Path], fingerprints: Fingerprints) -> dict[str, str]:
    if not job.is_in_a_study:
        return {}
    return keep_code(job.root, {name: fingerprints.source(path) for name, path in files.items()})


def _write_records(job: Job, shared: Record, contents_by_role: Mapping[str, Mapping[str, Any]]) -> Records:
    records = {}
    for role, path in job.outputs.items():
        records[role] = shared | {
            "path": job.within(path),
            "sha256": contents_by_role[role]["sha256"],
            "bytes": contents_by_role[role]["bytes"],
            "temporary": path in job.temporary,
        }
        write_json(record_path(path), records[role])
    return records
