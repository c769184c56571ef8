"""`wcst reproduce`: running a result's job again, from its record, in a scratch folder."""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from wcst.config.differences import differences
from wcst.engine.jobs.task import Task
from wcst.engine.provenance.chain import chain
from wcst.engine.provenance.distance import distance
from wcst.engine.provenance.manifest import read_manifest
from wcst.engine.provenance.own_code import CODE
from wcst.engine.provenance.records import (
    FORMAT,
    Record,
    file_problem,
    key_of,
    read_record,
    record_path,
    written_record,
)
from wcst.engine.running import execute
from wcst.engine.running.failures import cause
from wcst.engine.running.warm import THREAD_VARIABLES
from wcst.engine.staleness.fingerprint import SCRIPT, Fingerprints, modules_in, read_in
from wcst.engine.staleness.job import Job
from wcst.engine.staleness.sources import sources_of_record
from wcst.errors import InputError
from wcst.files import sha256, write_json
from wcst.home import Home

log = logging.getLogger("wcst")


def reproduce(root: Path, record: Record, given_sources: dict[str, str]) -> list[str]:
    """How the new result differs from the record, and what differed about the run. Empty if it is identical.

    An input that is not here, as in an export, is made first.
    """
    to_run = list(_records_to_run(root, record, made=set()))
    if (root / CODE).is_dir() and any(each["own_code"] for each in to_run):
        _import_from(root / CODE)
    fingerprints = Fingerprints(Home.installed())
    for each in to_run:
        _check_that_it_can_run(root, each, fingerprints)

    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        *earlier_jobs, job = [_job_of(root, scratch, each, given_sources) for each in to_run]
        _link_other_inputs(root, scratch, to_run)
        notes = []
        for earlier_job, earlier in zip(earlier_jobs, to_run, strict=False):
            log.info(f"making {earlier['path']}, which is not here")
            _run(earlier_job, earlier, fingerprints)
            if sha256(scratch / earlier["path"]) != earlier["sha256"]:
                notes.append(f"{earlier['path']} came out otherwise before it")
        again = _run(job, record, fingerprints)

        old = root / record["path"]
        new = scratch / record["path"]
        if sha256(new) == record["sha256"]:
            return []
        problem = file_problem(old, record)
        how_far = f"the original is {problem}" if problem else distance(old, new)
    return [how_far, *notes, *_changed_conditions(record, again)]


def _records_to_run(root: Path, record: Record, made: set[str]) -> Iterator[Record]:
    """The record of each job that has to run, each after those of its inputs. `made` gains their outputs."""
    for used in record["inputs"]:
        file = root / used["path"]
        if file.is_file():
            if sha256(file) != used["sha256"]:
                raise InputError(f"The input {file} differs from the record. Put the old one back.")
        elif used["path"] not in made:
            earlier = read_record(file)
            if not earlier or earlier["sha256"] != used["sha256"]:
                raise InputError(
                    f"The input {file} is not here, nor its record. Reproduce where the study ran."
                )
            yield from _records_to_run(root, earlier, made)
    made.update(record.get("outputs", {}).values())
    yield record


def _import_from(folder: Path) -> None:
    """Put a folder on the path of this process, which compares the code, and of the jobs that it starts."""
    log.info(f"using the export's own code in {folder}")
    place = str(folder.absolute())
    sys.path.append(place)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), place]))


def _check_that_it_can_run(root: Path, record: Record, fingerprints: Fingerprints) -> None:
    if key_of(record) != record["key"]:
        raise InputError(f"The record of {root / record['path']} was edited. See `wcst verify`.")
    if "wildcards" in record["settings"]:  # Only a rule of the user's own has that setting.
        raise InputError(f"Only Snakemake can run rule {record['rule']}. Force it with -R {record['rule']}.")
    commit = record["git"]["commit"]
    made_at = f" It was made at commit {commit}." if commit else ""
    if record["format"] < FORMAT:
        raise InputError(
            f"An earlier release made {record['path']}, and only that can reproduce it.{made_at}"
        )
    for name in record["own_code"]:
        reason = read_manifest(root).left_out.get(f"{CODE}/{name}")
        if reason and not any(Path(folder, name).is_file() for folder in ("", *sys.path)):
            raise InputError(f"The export left out {name} ({reason}). Get it, and put it in this folder.")
    if read := fingerprints.changed(read_in(record["loaded"])):
        raise InputError(f"The {read[0]}, which the job's code read, is missing or differs. Put it back.")
    edited = {name for name, _, _ in differences(record["code"], fingerprints.of(record["modules"]))}
    edited.update(fingerprints.changed(modules_in(record["loaded"])))
    if edited:
        raise InputError(
            f"The code differs from what this job was recorded with: {', '.join(sorted(edited))}. "
            f"Go back to that code, or run the study again.{made_at}"
        )


def _job_of(root: Path, scratch: Path, record: Record, given_sources: dict[str, str]) -> Job:
    """The recorded job, with `scratch` in place of the study's folder."""
    inputs: dict[str, list[Path]] = {}
    for used in record["inputs"]:
        inputs.setdefault(used["role"], []).append(scratch / used["path"])
    outputs = {role: scratch / path for role, path in record["outputs"].items()}
    if not all(path.resolve().is_relative_to(scratch.resolve()) for path in outputs.values()):
        raise InputError(f"The record of {root / record['path']} names a file outside its study.")
    return Job(
        rule=record["rule"],
        name=record["job"],
        root=scratch,
        outputs=outputs,
        inputs=inputs,
        code=record["code"],
        settings=record["settings"],
        sources=record["sources"],
        input_keys=record["input_keys"],
        modules=record["modules"],
        script=Home.installed().script(record["modules"][0].removeprefix(SCRIPT)),
        locations=sources_of_record(root, record, given_sources),
        uncounted_settings={"hub": record.get("hub")},
    )


def _link_other_inputs(root: Path, scratch: Path, to_run: list[Record]) -> None:
    """Link the inputs that are here into the scratch folder, and copy the records that a report reads."""
    made = {path for record in to_run for path in record["outputs"].values()}
    read = [used["path"] for record in to_run for used in record["inputs"]]
    for path in set(read) - made:
        (scratch / path).parent.mkdir(parents=True, exist_ok=True)
        (scratch / path).symlink_to((root / path).absolute())
    for path, record in chain(root, read).items():
        if record:
            write_json(record_path(scratch / path), written_record(root / path))


def _run(job: Job, record: Record, fingerprints: Fingerprints) -> Record:
    def launch(task: Task, task_file: Path) -> None:
        command = [sys.executable, str(Home.installed().launcher), str(task_file), str(job.script)]
        # Snakemake sets these too. A sum depends on how it is cut into threads.
        limits = dict.fromkeys(THREAD_VARIABLES, str(task.threads))
        subprocess.run(command, env=os.environ | limits, check=True)

    device = "cpu" if record["device"] == "cpu" else "auto"
    task = execute.task_of(job, record, fingerprints, device, record["threads"])
    try:
        return execute.compute(job, record, task, launch, fingerprints)
    except (execute.ScriptError, subprocess.CalledProcessError) as error:
        raise InputError(f"{job.title} failed when it was run again. {cause(error)}") from None


def _changed_conditions(record: Record, again: Record) -> list[str]:
    then = _conditions(record)
    now = _conditions(again)
    changed = [f"{name}: {then[name]} → {now.get(name)}" for name in then if then[name] != now.get(name)]
    withheld = [name for name, entry in record["loaded"].items() if entry.get("withheld")]
    return changed + [f"the {name} may differ: the export does not tell of it" for name in withheld]


def _conditions(record: Record) -> dict[str, str | None]:
    return record["packages"] | {"device": record["device"], "precision": record["precision"]}
