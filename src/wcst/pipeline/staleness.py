"""Which jobs must run, and why. Snakemake and `wcst status` both take their answer from here."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from wcst.pipeline.changes import changes
from wcst.plan.job import Job
from wcst.plan.rules import RULES
from wcst.provenance.records import Record, changed_inputs, keys_of, read_record, standing


def stale_jobs(root: Path, jobs: Iterable[Job]) -> dict[str, list[str]]:
    """The causes for each stale job, by id. `jobs` come in order, each after its inputs."""
    jobs = list(jobs)
    maker = {path: job for job in jobs for path in job.outputs.values()}

    @cache
    def record(path: str) -> Record | None:
        return read_record(root / path)

    @cache
    def exists(path: str) -> bool:
        return (root / path).is_file()

    def own_causes(job: Job) -> list[str]:
        final, outputs = RULES[job.rule].final, job.outputs.values()
        for path in outputs:
            if found := record(path):
                if job.key not in keys_of(found):
                    return changes(standing(found), job) or ["an input has changed"]
                if changed := changed_inputs(found, record):
                    return [f"{changed[0]} has been made again since"]
            elif exists(path):
                return [f"{path} has no record"]
        # A run that is gone is not missed until something needs it: its consumers' keys vouch for it.
        missing = [path for path in outputs if final and not exists(path)]
        return [f"{missing[0]} is missing" if record(missing[0]) else "not made yet"] if missing else []

    causes = {job.id: found for job in jobs if (found := own_causes(job))}
    # Data sets and splits come out the same again, so making a deleted one outdates nothing.
    outdating = set(causes)
    while True:
        before = len(causes), len(outdating)
        for job in reversed(jobs):
            for path in job.input_paths if job.id in causes else ():
                if not exists(path) and maker[path].id not in causes:
                    causes[maker[path].id] = [f"{path} is missing" if record(path) else "not made yet"]
                    if RULES[maker[path].rule].gpu:
                        outdating.add(maker[path].id)
        for job in jobs:
            follows = next((path for path in job.input_paths if maker[path].id in outdating), None)
            if follows:
                outdating.add(job.id)
                if causes.get(job.id, ["an input has changed"]) == ["an input has changed"]:
                    made = any(map(record, job.outputs.values()))
                    causes[job.id] = [f"follows {maker[follows].rule}" if made else "not made yet"]
        if before == (len(causes), len(outdating)):
            return {job.id: causes[job.id] for job in jobs if job.id in causes}
