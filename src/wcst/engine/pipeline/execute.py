"""One job: check what it is given, take its results from the store or compute them, and record them."""

import contextlib
import json
import logging
import pickle
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from wcst.engine.jobs.runner import Ticket
from wcst.engine.jobs.task import Task
from wcst.engine.pipeline import recording
from wcst.engine.provenance.own_code import keep_code
from wcst.engine.provenance.records import WORK, Record, contents, read_record, record_path
from wcst.engine.provenance.store import Records, Store, action_of
from wcst.engine.staleness.fingerprint import Fingerprints
from wcst.engine.staleness.hashes import is_intact
from wcst.engine.staleness.job import Job
from wcst.engine.staleness.sources import hash_source, is_here
from wcst.errors import InputError
from wcst.files import digest, write_json
from wcst.home import Home

Work = Callable[[Path, set[str]], None]
"""Runs the rule's command, given for a Python script the file of its ticket and what its code imports."""


class ScriptError(Exception):
    """A failure that the script's process has put into words."""


def input_record(path: Path, patience: float = 0) -> Record:
    """A network file system can be slow to show a record that another node has written."""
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
    job: Job, plan: Record, store: Store, fingerprints: Fingerprints, places: Mapping[str, Path]
) -> bool:
    for made in store.candidates(action_of(plan, plan)):
        fits = made.keys() == places.keys() and not fingerprints.changed(made[min(made)]["loaded"])
        if fits and all(store.fetch(made[role], place) for role, place in places.items()):
            shared = recording.reused(plan, made[min(made)])
            if not shared["kept"]:  # A kept result was made by other code than today's.
                own_files = fingerprints.own_files(job.modules, shared["loaded"])
                shared["own_code"] = _keep_own_code(job, own_files, fingerprints)
            _write_records(job, shared, made)
            return True
    return False


def compute(job: Job, plan: Record, fingerprints: Fingerprints, work: Work, **how: Any) -> Record:
    """Run the job, and return what its records share. `how` has the `Task`'s device, threads and so on."""
    git = recording.git_state(Home.installed())
    run = {"started": recording.now(), "git": git, "threads": how["threads"]}
    start, state = time.monotonic(), state_file(job)
    task = Task(
        job.key,
        job.title,
        job.settings | job.remarks,
        job.inputs,
        job.outputs,
        checked_sources(job),
        state=state,
        state_key=action_of(plan, plan),
        **how,
    )
    imports = fingerprints.imports(job.modules)
    with _ticket(job, task, fingerprints, imports) as ticket:
        try:
            work(ticket, imports)
        except Exception:
            if message := _report(ticket).get("error"):
                raise ScriptError(message) from None
            raise
        run |= _report(ticket) | {"seconds": round(time.monotonic() - start, 2)}
    checked_sources(job)
    state.unlink(missing_ok=True)
    own_files = fingerprints.own_files(job.modules, run.get("loaded", {}))
    if not recording.are_committed(Home.installed(), own_files.values()):
        run["git"] = git | {"dirty": True if git["commit"] else None}
    return recording.computed(plan, run) | {"own_code": _keep_own_code(job, own_files, fingerprints)}


def record(job: Job, shared: Record, store: Store, places: Mapping[str, Path]) -> None:
    records = _write_records(job, shared, {role: contents(place) for role, place in places.items()})
    if storable(job, places):
        try:
            store.put(records, places)
        except OSError as error:
            logging.getLogger("wcst").warning(f"{job.name} is made, but is not in the store: {error}")


def state_file(job: Job) -> Path:
    return job.root / WORK / "state" / f"{digest(job.within(min(job.outputs.values())))[:16]}.state"


def storable(job: Job, places: Mapping[str, Path]) -> bool:
    return not job.temporary and all(path.is_file() and not path.is_symlink() for path in places.values())


def checked_sources(job: Job) -> dict[str, Path]:
    for role, source in job.locations.items():
        expected = job.sources[role]
        if not is_here(source):
            raise InputError(f"{source.key}: {expected['name']} is not on this machine. Put it back.")
        if (found := hash_source(source)) != expected["sha256"]:
            way_out = "Delete it, and" if source.url else "If it has just changed,"
            raise InputError(
                f"{source.key}: the checksum of {source.path} is {found}, not {expected['sha256']}. "
                f"{way_out} run again."
            )
    return {role: Path(source.path).expanduser() for role, source in job.locations.items()}


def _keep_own_code(job: Job, files: Mapping[str, Path], fingerprints: Fingerprints) -> dict[str, str]:
    if not job.is_in_a_study:
        return {}
    return keep_code(job.root, {name: fingerprints.source(path) for name, path in files.items()})


def _write_records(job: Job, shared: Record, measured: Mapping[str, Mapping[str, Any]]) -> Records:
    records = {}
    for role, path in job.outputs.items():
        own = {name: measured[role][name] for name in ("sha256", "bytes")}
        records[role] = shared | own | {"path": job.within(path), "temporary": path in job.temporary}
        write_json(record_path(path), records[role])
    return records


@contextlib.contextmanager
def _ticket(job: Job, task: Task, fingerprints: Fingerprints, imports: set[str]) -> Iterator[Path]:
    counted = {name: path for name, path in fingerprints.files(job.modules).items() if path.suffix == ".py"}
    planned = {
        path.resolve(): (name, fingerprints.parsed(name, path).source) for name, path in counted.items()
    }
    reached = fingerprints.files(job.modules, idle=True)
    idle = {path.resolve() for name, path in reached.items() if name.startswith("wcst")}
    own_code = any(not name.startswith(("wcst.", "./")) and "/" not in name for name in job.modules[1:])
    with TemporaryDirectory() as folder:
        ticket = Ticket(task, planned, idle, own_code, imports)
        Path(folder, "ticket").write_bytes(pickle.dumps(ticket, 4))
        yield Path(folder, "ticket")


def _report(ticket: Path) -> dict[str, Any]:
    """Empty for a shell command, and for a process that was killed."""
    with contextlib.suppress(OSError, ValueError):
        return json.loads(ticket.with_suffix(".json").read_text())
    return {}
