"""Running one job: check what it is given, call its script, and record what it made."""

import runpy
import signal
import sys
from pathlib import Path
from types import FrameType

from wcst.errors import InputError
from wcst.files import digest, sha256
from wcst.home import Home
from wcst.pipeline.orders import WORK
from wcst.pipeline.task import Task
from wcst.plan.fingerprint import SCRIPT, Fingerprints
from wcst.plan.job import Job
from wcst.plan.sources import hash_source
from wcst.provenance.recording import git_state, now, write_records
from wcst.provenance.records import Record, keys_of, read_record, record_path

_HASHED_UP_TO = 64 << 20  # Hundreds of jobs read one data set, so they check only its size.


def execute(job: Job, root: Path, home: Home, device: str, threads: int, checkpoint_seconds: float) -> None:
    started, git = now(), git_state(home)
    check_code(job, home)
    inputs, sources = checked_inputs(job, root), checked_sources(job)
    state = root / WORK / "state" / f"{digest(next(iter(job.outputs.values())))[:16]}.state"
    task = Task(
        job.key,
        job.settings | job.limits,
        {role: [root / path for path in paths] for role, paths in job.inputs.items()},
        {role: root / path for role, path in job.outputs.items()},
        sources,
        device,
        threads,
        state,
        digest([job.key, [record["sha256"] for record in inputs.values()]]),
        checkpoint_seconds,
    )

    def stop(number: int, _: FrameType | None) -> None:
        task.stopping = True
        if not task.resumable:
            raise SystemExit(128 + number)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    for output in task.outputs.values():
        record_path(output).unlink(missing_ok=True)
    if "wcst.models.custom" in job.modules:
        sys.path.insert(0, str(Path.cwd()))  # The user's own model.
    runpy.run_path(str(home.script(job.modules[0].removeprefix(SCRIPT))))["run"](task)
    write_records(root, job, inputs, started, git, task.used | {"threads": threads})
    state.unlink(missing_ok=True)


def check_code(job: Job, home: Home) -> None:
    present = Fingerprints(home).of(job.modules)
    if changed := sorted(name for name in {*present, *job.code} if present.get(name) != job.code.get(name)):
        raise InputError(
            f"The code differs from what this job was planned or recorded with: {', '.join(changed)}. "
            "Go back to that code, or run the study again."
        )


def checked_inputs(job: Job, root: Path) -> dict[str, Record]:
    records = {}
    for role, paths in job.inputs.items():
        for path, key in zip(paths, job.input_keys[role], strict=True):
            file, record = root / path, read_record(root / path)
            if not file.is_file() or not record:
                raise InputError(f"The input {file} or its record is missing. Run the study again.")
            if key not in keys_of(record):
                raise InputError(f"The input {file} is from other settings or code. Run the study again.")
            size = file.stat().st_size
            if size != record["bytes"] or (size <= _HASHED_UP_TO and sha256(file) != record["sha256"]):
                raise InputError(f"The input {file} was changed after it was made. Delete it, and run again.")
            records[path] = record
    return records


def checked_sources(job: Job) -> dict[str, Path]:
    paths = {role: Path(location).expanduser() for role, location in job.locations.items()}
    for role, source in job.sources.items():
        if role not in paths or not paths[role].exists():
            raise InputError(f"{source['key']}: {source['name']} is not on this machine. Put it back.")
        if (found := hash_source(paths[role], role)) != source["sha256"]:
            raise InputError(
                f"{source['key']}: the checksum of {paths[role]} is {found}, not {source['sha256']}. "
                "If it is a download, delete it. Then run again."
            )
    return paths
