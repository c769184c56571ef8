"""Which jobs must run, and why. Snakemake and `wcst status` both take their answer from here."""

from collections.abc import Container, Mapping, Sequence
from functools import cache
from pathlib import Path

from wcst.engine.provenance.records import (
    WORK,
    Record,
    file_problem,
    is_final,
    keys_of,
    read_record,
    standing,
)
from wcst.engine.staleness.changes import changes
from wcst.engine.staleness.fingerprint import Fingerprints
from wcst.engine.staleness.job import Job
from wcst.engine.staleness.unlisted import GONE
from wcst.files import digest

Causes = dict[Job, list[str]]
_UPSTREAM = ["an input has changed"]


def unfinished_mark(job: Job) -> Path:
    """A file that is there while a run may have deleted the job's results, or half written them."""
    folder = job.root / WORK if job.is_in_a_study else Path(".snakemake/wcst")
    return folder / "unfinished" / digest([job.within(path) for path in job.outputs.values()])[:16]


def _edits_behind(record: Record, fingerprints: Fingerprints) -> list[str]:
    """For a result whose inputs' records are gone. A file that is not on this machine counts as unchanged."""
    behind = standing(record)["behind"].get("loaded", {})
    now = fingerprints.refreshed(behind)
    return fingerprints.causes({name: behind[name] for name in behind if now[name]["fingerprint"] != GONE})


def stale_jobs(
    jobs: Sequence[Job], wanted: Container[Path], forced: Mapping[Job, list[str]], fingerprints: Fingerprints
) -> Causes:
    """The causes for each stale job. `jobs` come each after its inputs, and `wanted` are the targets."""
    maker = {path: job for job in jobs for path in job.outputs.values()}
    record, exists = cache(read_record), cache(Path.exists)

    def absent(job: Job, path: Path) -> list[str]:
        return [f"{job.within(path)} is missing" if record(path) else "not made yet"]

    def own_causes(job: Job) -> list[str]:
        for path in job.outputs.values() if job.handling.recorded else ():
            if not (found := record(path)):
                if exists(path):
                    return [f"{job.within(path)} has no record"]
                continue
            if job.key not in keys_of(found):
                return changes(standing(found), job) or _UPSTREAM
            edits = [fingerprints.causes(recipe["loaded"]) for recipe in (found, *found["kept"])]
            if all(edits):
                return edits[-1]
            if not all(map(record, job.input_paths)) and (edits_behind := _edits_behind(found, fingerprints)):
                return edits_behind
            for folder, inputs in ((job.root, found["inputs"]), (Path(), found["outside"])):
                for used in inputs:
                    if (record(folder / used["path"]) or used)["sha256"] != used["sha256"]:
                        return [f"{used['path']} has been made again since"]
            if exists(unfinished_mark(job)) and file_problem(path, found):
                return ["its last try did not finish"]
        # A run that is gone is not missed until something needs it: its consumers' keys vouch for it.
        for path in job.outputs.values():
            if (path in wanted or (job.built_in and is_final(str(job.within(path))))) and not exists(path):
                return absent(job, path)
        return []

    causes = {job: found for job in jobs if (found := forced.get(job) or own_causes(job))}
    outdating = {job for job in causes if job.handling.recorded}
    while True:
        before = len(causes), len(outdating)
        for job in reversed(jobs):
            for path in (*job.input_paths, *job.needs) if job in causes else ():
                if path in maker and maker[path] not in causes and not exists(path):
                    causes[maker[path]] = absent(maker[path], path)
                    # Data sets and splits come out the same again, so making a deleted one outdates nothing.
                    if maker[path].runs_model or not maker[path].built_in:
                        outdating.add(maker[path])
        for job in jobs:
            if follows := next((maker[path] for path in job.input_paths if maker[path] in outdating), None):
                outdating.add(job)
                if causes.get(job, _UPSTREAM) == _UPSTREAM:
                    made = any(map(record, job.outputs.values()))
                    causes[job] = [f"follows {follows.rule}" if made else "not made yet"]
        if before == (len(causes), len(outdating)):
            return {job: causes[job] for job in jobs if job in causes}
