"""Running a result's job again, from its record, in a scratch folder."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from wcst.errors import InputError
from wcst.files import read_json, sha256
from wcst.home import Home
from wcst.pipeline import execute
from wcst.pipeline.failures import cause
from wcst.provenance.chain import chain
from wcst.provenance.distance import distance
from wcst.provenance.records import PLACES, SUFFIX, WORK, Record, file_problem, key_of
from wcst.staleness.fingerprint import SCRIPT, Fingerprints
from wcst.staleness.job import Job
from wcst.staleness.params import Source
from wcst.staleness.sources import is_here


def reproduce(root: Path, record: Record, sources: dict[str, str]) -> list[str]:
    """How the new result differs, and what differed about the run. Empty if it is identical."""
    home, path = Home.installed(), record["path"]
    fingerprints = Fingerprints(home)
    _check(root, record, fingerprints)
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        job = _job(root, scratch, record, sources)

        def work(ticket: Path) -> None:
            # As Snakemake sets them, since sums depend on how they are cut into threads.
            names = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
            script = home.script(job.modules[0].removeprefix(SCRIPT))
            limits = dict.fromkeys(names, str(record["threads"]))
            subprocess.run(
                [sys.executable, home.launcher, ticket, script], env=os.environ | limits, check=True
            )

        device = "cpu" if record["device"] == "cpu" else "auto"
        try:
            again = execute.compute(job, record, fingerprints, work, device=device, threads=record["threads"])
        except (execute.ScriptError, subprocess.CalledProcessError) as error:
            raise InputError(f"The job failed when it was run again. {cause(error)}") from None
        if sha256(scratch / path) == record["sha256"]:
            return []
        problem = file_problem(root / path, record)
        apart = f"the original is {problem}" if problem else distance(root / path, scratch / path)
    then, now = (
        {**run["packages"], "device": run["device"], "precision": run["precision"]} for run in (record, again)
    )
    return [
        apart,
        *(f"{name}: {then[name]} → {now.get(name)}" for name in then if then[name] != now.get(name)),
    ]


def _check(root: Path, record: Record, fingerprints: Fingerprints) -> None:
    if key_of(record) != record["key"]:
        raise InputError(f"The record of {root / record['path']} was edited. See `wcst verify`.")
    if "wildcards" in record["settings"]:
        raise InputError(f"Only Snakemake can run rule {record['rule']}. Force it with -R {record['rule']}.")
    commit = f" It was made at commit {record['git']['commit']}." * bool(record["git"]["commit"])
    if record["format"] == 1:
        raise InputError(f"An earlier release made this result, and only that can reproduce it.{commit}")
    present = fingerprints.of(record["modules"])
    edited = {name for name in (*present, *record["code"]) if present.get(name) != record["code"].get(name)}
    if edited := edited | set(fingerprints.changed(record["loaded"])):
        raise InputError(
            f"The code differs from what this job was recorded with: {', '.join(sorted(edited))}. "
            f"Go back to that code, or run the study again.{commit}"
        )
    for used in record["inputs"]:
        if not (file := root / used["path"]).is_file():
            raise InputError(f"The input {file} is not here. Reproduce where the study ran.")
        if sha256(file) != used["sha256"]:
            raise InputError(f"The input {file} differs from the record. Put the old one back.")


def _job(root: Path, scratch: Path, record: Record, given: dict[str, str]) -> Job:
    read = [used["path"] for used in record["inputs"]]
    for path in (*read, *(path + SUFFIX for path in chain(root, read))):
        (scratch / path).parent.mkdir(parents=True, exist_ok=True)
        if not (scratch / path).is_symlink():
            (scratch / path).symlink_to((root / path).absolute())
    inputs: dict[str, list[Path]] = {}
    for used in record["inputs"]:
        inputs.setdefault(used["role"], []).append(scratch / used["path"])
    outputs = {role: scratch / path for role, path in record["outputs"].items()}
    recipe = {name: record[name] for name in ("settings", "modules", "code", "input_keys", "sources")}
    locations = _locations(root, record, given)
    return Job(record["rule"], record["job"], scratch, outputs, inputs, locations=locations, **recipe)


def _locations(root: Path, record: Record, given: dict[str, str]) -> dict[str, Source]:
    """`given` names a source by its config key, as `why` does, or by its role in the record."""
    places: dict[str, str] = {}
    with contextlib.suppress(OSError, ValueError):
        places = read_json(root / WORK / PLACES)
    keys = {role: source["key"] for role, source in record["sources"].items()}
    paths = {role: given.get(key) or given.get(role) or places.get(key, "\0") for role, key in keys.items()}
    found = {}
    for role, key in keys.items():
        listed = role == "images" and "source" in paths and "data" in record["settings"]
        found[role] = Source(
            key, paths[role], listed_in=(paths["source"], record["settings"]["data"]) if listed else None
        )
        if not is_here(Source(key, paths[role])):
            raise InputError(
                f"The source {record['sources'][role]['name']} is not found. Give --source {key}=PATH."
            )
    return found
