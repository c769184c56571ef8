"""What `wcst status` and Snakemake's `--list-changes` print."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from wcst.engine.provenance.records import effective_recipe, is_final, read_record, valid_keys
from wcst.engine.provenance.versions import mixtures
from wcst.engine.provenance.why import counted, folded
from wcst.engine.staleness.changes import changed_code, changed_settings, changed_sources
from wcst.engine.staleness.fingerprint import Fingerprints, modules_in, read_in
from wcst.engine.staleness.job import Job
from wcst.engine.staleness.judge import Causes, unforeseen_edits


def describe(root: Path, jobs: Sequence[Job], stale: Causes, each_job: bool = False) -> Iterator[str]:
    """Unless `each_job` is asked for, the jobs of a rule that have the same causes share a line."""
    yield f"{root}: {len(stale)} jobs to run." if stale else f"{root}: everything is up to date."
    lines: dict[object, list[Job]] = defaultdict(list)
    for job, causes in stale.items():
        lines[job if each_job else (job.rule, *causes)].append(job)
    for alike in lines.values():
        yield f"{counted(alike[0].rule, len(alike))}: {_names(alike)}"
        yield from (f"  {cause}" for cause in stale[alike[0]])

    up_to_date = (job.first_output for job in jobs if job not in stale)
    records = list(filter(None, map(read_record, up_to_date)))
    yield from mixtures(records)
    for reason in dict.fromkeys(kept["reason"] for record in records for kept in record["kept"]):
        yield f"Some results were kept after a change: {reason}"


def _names(jobs: list[Job]) -> str:
    """Runs and measurements have names that fold, such as `dsprites/all/{ffnet,vit}/seed{0,1}`."""
    names = [job.name for job in jobs]
    first = jobs[0]
    if first.built_in and not is_final(str(first.within(first.first_output))):
        return folded(names)
    return ", ".join(names)


def kinds_of_change(job: Job, fingerprints: Fingerprints) -> set[str]:
    """Which of `code`, `params` and `input` have changed for this job itself since its results were made.

    As in Snakemake, a job that has never run has no changes, and nor has one that only follows a changed job.
    """
    record = next(filter(None, map(read_record, job.outputs.values())), None)
    if not record or (job.key in valid_keys(record) and not unforeseen_edits(record, fingerprints)):
        return set()
    recipe = effective_recipe(record)
    inputs_then = {used["path"] for used in record["inputs"]}
    inputs_now = set(filter(None, map(job.within, job.input_paths)))
    kinds = set()
    if changed_code(recipe, job) or fingerprints.changed(modules_in(recipe["loaded"])):
        kinds.add("code")
    if changed_settings(recipe, job):
        kinds.add("params")
    if (
        changed_sources(recipe, job)
        or fingerprints.changed(read_in(recipe["loaded"]))
        or inputs_then != inputs_now
    ):
        kinds.add("input")
    return kinds
