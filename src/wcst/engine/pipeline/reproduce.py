"""Running a result's job again, from its record, in a scratch folder."""

import contextlib
import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from wcst.engine.pipeline import execute
from wcst.engine.pipeline.failures import cause
from wcst.engine.pipeline.warm import THREADS
from wcst.engine.provenance.chain import chain
from wcst.engine.provenance.distance import distance
from wcst.engine.provenance.own_code import CODE
from wcst.engine.provenance.records import (
    FORMAT,
    PLACES,
    WORK,
    Record,
    file_problem,
    key_of,
    read_record,
    record_path,
    written_record,
)
from wcst.engine.staleness.fingerprint import SCRIPT, Fingerprints
from wcst.engine.staleness.job import Job
from wcst.engine.staleness.params import Source
from wcst.engine.staleness.sources import is_here
from wcst.errors import InputError
from wcst.files import read_json, sha256, write_json
from wcst.home import Home


def reproduce(root: Path, record: Record, sources: dict[str, str]) -> list[str]:
    """How the new result differs, and what differed about the run. Empty if it is identical.

    An input that is not here, as in an export, is made first.
    """
    needed, path = list(_to_run(root, record, set())), record["path"]
    if (root / CODE).is_dir() and any(each["own_code"] for each in needed):
        _import_from(root / CODE)
    fingerprints = Fingerprints(Home.installed())
    with TemporaryDirectory() as folder:
        scratch, jobs = Path(folder), []
        for each in needed:
            _check(root, each, fingerprints)
            jobs.append(_job(root, scratch, each, sources))
        _link_the_rest(root, scratch, needed)
        notes = []
        for job, each in zip(jobs, needed, strict=True):
            if each is not record:
                logging.getLogger("wcst").info(f"making {each['path']}, which is not here")
            again = _run(job, each, fingerprints)
            if sha256(scratch / each["path"]) != each["sha256"] and each is not record:
                notes.append(f"{each['path']} came out otherwise before it")
        if sha256(scratch / path) == record["sha256"]:
            return []
        problem = file_problem(root / path, record)
        apart = f"the original is {problem}" if problem else distance(root / path, scratch / path)
    then, now = (
        {**run["packages"], "device": run["device"], "precision": run["precision"]} for run in (record, again)
    )
    versions = (f"{name}: {then[name]} → {now.get(name)}" for name in then if then[name] != now.get(name))
    return [apart, *notes, *versions]


def _import_from(folder: Path) -> None:
    """In this process, which compares the code with the records, and in the jobs that it starts."""
    logging.getLogger("wcst").info(f"using the export's own code in {folder}")
    sys.path.append(str(folder.absolute()))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), sys.path[-1]]))


def _to_run(root: Path, record: Record, made: set[str]) -> Iterator[Record]:
    """The record of each job that has to run, each after its inputs'."""
    for used in record["inputs"]:
        if (file := root / used["path"]).is_file():
            if sha256(file) != used["sha256"]:
                raise InputError(f"The input {file} differs from the record. Put the old one back.")
        elif used["path"] not in made:
            if not (behind := read_record(file)) or behind["sha256"] != used["sha256"]:
                raise InputError(
                    f"The input {file} is not here, nor its record. Reproduce where the study ran."
                )
            yield from _to_run(root, behind, made)
    made.update(record.get("outputs", {}).values())
    yield record


def _check(root: Path, record: Record, fingerprints: Fingerprints) -> None:
    if key_of(record) != record["key"]:
        raise InputError(f"The record of {root / record['path']} was edited. See `wcst verify`.")
    if "wildcards" in record["settings"]:
        raise InputError(f"Only Snakemake can run rule {record['rule']}. Force it with -R {record['rule']}.")
    commit = f" It was made at commit {record['git']['commit']}." * bool(record["git"]["commit"])
    if record["format"] < FORMAT:
        raise InputError(f"An earlier release made {record['path']}, and only that can reproduce it.{commit}")
    present = fingerprints.of(record["modules"])
    edited = {name for name in (*present, *record["code"]) if present.get(name) != record["code"].get(name)}
    changed = fingerprints.changed(record["loaded"])
    if read := [name for name in changed if "kind" in record["loaded"][name]]:
        raise InputError(f"The {read[0]}, which the job's code read, is missing or differs. Put it back.")
    if edited := edited | set(changed):
        raise InputError(
            f"The code differs from what this job was recorded with: {', '.join(sorted(edited))}. "
            f"Go back to that code, or run the study again.{commit}"
        )


def _job(root: Path, scratch: Path, record: Record, given: dict[str, str]) -> Job:
    inputs: dict[str, list[Path]] = {}
    for used in record["inputs"]:
        inputs.setdefault(used["role"], []).append(scratch / used["path"])
    outputs = {role: scratch / path for role, path in record["outputs"].items()}
    if not all(path.resolve().is_relative_to(scratch.resolve()) for path in outputs.values()):
        raise InputError(f"The record of {root / record['path']} names a file outside its study.")
    recipe = {name: record[name] for name in ("settings", "modules", "code", "input_keys", "sources")}
    recipe["remarks"] = {"hub": record.get("hub")}
    locations = _locations(root, record, given)
    return Job(record["rule"], record["job"], scratch, outputs, inputs, locations=locations, **recipe)


def _locations(root: Path, record: Record, given: dict[str, str]) -> dict[str, Source]:
    """`given` names a source by its config key, as `why` does, or by its role in the record."""
    places: dict[str, str] = {}
    with contextlib.suppress(OSError, ValueError):
        places = read_json(root / WORK / PLACES)
    found = {}
    for role, source in record["sources"].items():
        key = source["key"]
        found[role] = Source(key, given.get(key) or given.get(role) or places.get(key) or source["name"])
        if not is_here(found[role]):
            raise InputError(f"The source {source['name']} is not found. Give --source {key}=PATH.")
    if {"source", "images"} <= found.keys():
        table = (found["source"].path, record["settings"]["data"])
        found["images"] = Source(found["images"].key, found["images"].path, listed_in=table)
    return found


def _link_the_rest(root: Path, scratch: Path, running: list[Record]) -> None:
    made = {path for record in running for path in record["outputs"].values()}
    read = [used["path"] for record in running for used in record["inputs"]]
    for path in {*read} - made:
        (scratch / path).parent.mkdir(parents=True, exist_ok=True)
        (scratch / path).symlink_to((root / path).absolute())
    for path in (path for path, record in chain(root, read).items() if record):
        write_json(record_path(scratch / path), written_record(root / path))


def _run(job: Job, record: Record, fingerprints: Fingerprints) -> Record:
    def work(ticket: Path, _: set[str]) -> None:
        home = Home.installed()
        command = [sys.executable, home.launcher, ticket, home.script(job.modules[0].removeprefix(SCRIPT))]
        # As Snakemake sets them, since sums depend on how they are cut into threads.
        limits = dict.fromkeys(THREADS, str(record["threads"]))
        subprocess.run(list(map(str, command)), env=os.environ | limits, check=True)

    device = "cpu" if record["device"] == "cpu" else "auto"
    try:
        return execute.compute(job, record, fingerprints, work, device=device, threads=record["threads"])
    except (execute.ScriptError, subprocess.CalledProcessError) as error:
        raise InputError(f"{job.title} failed when it was run again. {cause(error)}") from None
