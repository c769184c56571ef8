"""Which jobs must run, and why. Snakemake and `wcst status` both take their answer from here."""

from collections.abc import Collection, Container, Sequence
from functools import cache
from pathlib import Path

from wcst.engine.provenance.records import (
    Record,
    effective_recipe,
    file_problem,
    is_final,
    read_record,
    recipes,
    valid_keys,
)
from wcst.engine.staleness.changes import changes
from wcst.engine.staleness.fingerprint import Fingerprints
from wcst.engine.staleness.job import Job
from wcst.engine.staleness.unlisted import GONE

Causes = dict[Job, list[str]]
"""For each job that must run, why."""
FORCED = "forced"
_AN_INPUT_CHANGED = "an input has changed"
_NOT_MADE_YET = "not made yet"


def stale_jobs(
    jobs: Sequence[Job], wanted: Container[Path], forced: Collection[Job], fingerprints: Fingerprints
) -> Causes:
    """`jobs` come each after the makers of its inputs. `wanted` are the files that the user asked for."""
    return _Judge(jobs, wanted, fingerprints).stale_jobs(forced)


class _Judge:
    def __init__(self, jobs: Sequence[Job], wanted: Container[Path], fingerprints: Fingerprints) -> None:
        self._jobs = jobs
        self._wanted = wanted
        self._fingerprints = fingerprints
        self._maker = {path: job for job in jobs for path in job.outputs.values()}
        self._record = cache(read_record)
        self._exists = cache(Path.exists)
        self._causes: Causes = {}
        self._may_change: set[Job] = set()
        """The jobs that will run and may give other results, so that all after them must run too."""

    def stale_jobs(self, forced: Collection[Job]) -> Causes:
        for job in self._jobs:
            if causes := [FORCED] if job in forced else self._own_causes(job):
                self._causes[job] = causes
                if job.handling.recorded:
                    self._may_change.add(job)
        # A job that must run may miss an input, whose maker must then run, and so must all that follows it.
        known = None
        while known != (len(self._causes), len(self._may_change)):
            known = (len(self._causes), len(self._may_change))
            self._add_makers_of_missing_inputs()
            self._add_followers()
        return {job: self._causes[job] for job in self._jobs if job in self._causes}

    def _own_causes(self, job: Job) -> list[str]:
        """Why a job must run even if no other does."""
        if job.handling.recorded:
            for path in job.outputs.values():
                if causes := self._why_outdated(job, path):
                    return causes
        # Other files, such as weights, are not missed until a job needs them: later records vouch for them.
        for path in job.outputs.values():
            must_exist = path in self._wanted or (job.built_in and is_final(str(job.within(path))))
            if must_exist and not self._exists(path):
                return [self._why_absent(job, path)]
        return []

    def _why_outdated(self, job: Job, output: Path) -> list[str]:
        record = self._record(output)
        if not record:
            return [f"{job.within(output)} has no record"] if self._exists(output) else []
        if job.key not in valid_keys(record):
            return changes(effective_recipe(record), job) or [_AN_INPUT_CHANGED]
        if edits := unforeseen_edits(record, self._fingerprints):
            return edits
        if not all(map(self._record, job.input_paths)) and (edits := self._edits_upstream(record)):
            return edits
        for folder, inputs in ((job.root, record["inputs"]), (Path(), record["outside"])):
            for used in inputs:
                current = self._record(folder / used["path"])
                if current and current["sha256"] != used["sha256"]:
                    return [f"{used['path']} has been made again since"]
        if self._exists(job.unfinished_mark) and file_problem(output, record):
            return ["its last try did not finish"]
        return []

    def _edits_upstream(self, record: Record) -> list[str]:
        """Changes to what the jobs before a result loaded, for when their own records are gone.

        A file that is not on this machine counts as unchanged.
        """
        loaded = effective_recipe(record)["behind"].get("loaded", {})
        now = self._fingerprints.refreshed(loaded)
        present = {name: entry for name, entry in loaded.items() if now[name]["fingerprint"] != GONE}
        return self._fingerprints.describe_changes(present)

    def _why_absent(self, job: Job, output: Path) -> str:
        return f"{job.within(output)} is missing" if self._record(output) else _NOT_MADE_YET

    def _add_makers_of_missing_inputs(self) -> None:
        for job in reversed(self._jobs):
            if job not in self._causes:
                continue
            for path in (*job.input_paths, *job.prerequisites):
                maker = self._maker.get(path)
                if maker and maker not in self._causes and not self._exists(path):
                    self._causes[maker] = [self._why_absent(maker, path)]
                    # Data sets and splits come out the same again, so making a deleted one outdates nothing.
                    if maker.runs_model or not maker.built_in:
                        self._may_change.add(maker)

    def _add_followers(self) -> None:
        for job in self._jobs:
            makers = (self._maker[path] for path in job.input_paths)
            leader = next((maker for maker in makers if maker in self._may_change), None)
            if not leader:
                continue
            self._may_change.add(job)
            has_cause_of_its_own = job in self._causes and self._causes[job] != [_AN_INPUT_CHANGED]
            if not has_cause_of_its_own:
                was_made = any(map(self._record, job.outputs.values()))
                self._causes[job] = [f"follows {leader.rule}" if was_made else _NOT_MADE_YET]


def unforeseen_edits(record: Record, fingerprints: Fingerprints) -> list[str]:
    """Changes to what a job loaded beyond its key. There are none if any recipe of its record still fits."""
    edits_by_recipe = [fingerprints.describe_changes(recipe["loaded"]) for recipe in recipes(record)]
    return edits_by_recipe[-1] if all(edits_by_recipe) else []
