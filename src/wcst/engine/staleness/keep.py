"""`wcst keep`: keeping trained models and measurements after a change that the user knows to be harmless."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from wcst.engine.provenance.records import (
    Record,
    changed_inputs,
    effective_recipe,
    is_final,
    read_record,
    record_path,
    valid_keys,
)
from wcst.engine.staleness.changes import changed_code, changed_settings, source_changed
from wcst.engine.staleness.fingerprint import Fingerprints, read_in
from wcst.engine.staleness.job import Job
from wcst.errors import InputError
from wcst.files import write_json

# Results with records of format 1 were measured by other protocols.
_OLDEST_FORMAT_KEPT = 2
# Before this format, no record says which weights a model loaded for itself.
_FIRST_FORMAT_WITH_FILES_READ = 3

Sources = dict[str, dict[str, str]]
"""The sources of a job and of all jobs before it, by config key."""


@dataclass
class Kept:
    """What `keep` would do. Nothing has changed on disk until `write` is called."""

    changes: dict[Job, list[str]] = field(default_factory=dict)
    """For each job that is kept, the changes that are passed over."""
    records: dict[Path, Record] = field(default_factory=dict)

    def write(self) -> None:
        for path, record in self.records.items():
            write_json(record_path(path), record)


def keep(jobs: Sequence[Job], fingerprints: Fingerprints, reason: str, new_sources: bool = False) -> Kept:
    """Let each outdated result count as its job's, while its record still says what really made it.

    `jobs` come each after the makers of its inputs. Tables and figures are cheap, and are never kept.
    A changed source is passed over only with `new_sources`.
    """
    kept = Kept()
    note = {"date": datetime.now(UTC).isoformat(timespec="seconds"), "reason": reason}
    maker_of = {path: job for job in jobs for path in job.outputs.values()}
    sources: dict[Job, Sources] = {}
    passed_over: dict[Job, list[str]] = {}
    must_run: set[Job] = set()
    for job in jobs:
        makers = list(dict.fromkeys(maker_of[path] for path in job.input_paths))
        sources[job] = {source["key"]: source for source in job.sources.values()}
        for maker in makers:
            sources[job] |= sources[maker]

        records = {path: record for path in job.outputs.values() if (record := read_record(path))}
        record = next(iter(records.values()), None)
        if not record or is_final(min(each["path"] for each in records.values())):
            continue
        recipe = effective_recipe(record)
        edits = fingerprints.describe_changes(recipe["loaded"])
        if job.key in valid_keys(record) and not edits:
            continue
        has_unknown_split = any(_is_unknown_split(maker, recipe) for maker in makers)
        if has_unknown_split or not must_run.isdisjoint(makers) or not _can_stand_for(record, job):
            must_run.add(job)
            continue

        new_contents = _changed_sources(recipe, sources[job])
        files = {
            name: entry for name, entry in read_in(recipe["loaded"]).items() if entry["kind"] != "variable"
        }
        new_contents += fingerprints.describe_changes(files)
        if new_contents and not new_sources:
            raise InputError(
                f"{new_contents[0]}, so nothing was kept. If that changes no result, add --sources."
            )
        changes = [*changed_settings(recipe, job), *changed_code(recipe, job), *edits, *new_contents]
        changes += [change for maker in makers for change in passed_over.get(maker, [])]
        passed_over[job] = list(dict.fromkeys(changes))
        kept.changes[job] = passed_over[job] or ["an input has changed, whose record is gone"]

        new_recipe = (
            note | {"changes": kept.changes[job]} | _recipe_now(job, record, sources[job], fingerprints)
        )
        for path, each in records.items():
            kept.records[path] = each | {"kept": [*each["kept"], new_recipe]}
    return kept


def _can_stand_for(record: Record, job: Job) -> bool:
    """Whether a result could be this job's at all. No reason that the user gives makes up for these."""
    if record["format"] < _OLDEST_FORMAT_KEPT:
        return False
    if record["format"] < _FIRST_FORMAT_WITH_FILES_READ and not job.handling.reusable:
        return False
    # A result of other files is another result, as is a run whose seed now has a split of its own.
    inputs_then = sorted(used["path"] for used in record["inputs"])
    inputs_now = sorted(filter(None, map(job.within, job.input_paths)))
    if inputs_then != inputs_now or changed_inputs(record, lambda path: read_record(job.root / path)):
        return False
    settings = effective_recipe(record)["settings"]
    if _chooses_images(job) and _has_new_values(settings, job.settings):
        return False  # It would now hold other images, or pair the classes otherwise.
    return settings.get("shard") == job.settings.get("shard")


def _chooses_images(job: Job) -> bool:
    """Whether a job makes a data set or a split."""
    return job.built_in and not job.outputs.keys().isdisjoint(["images", "split"])


def _is_unknown_split(maker: Job, readers_recipe: Record) -> bool:
    """Whether a split has changed since a job read it, and no record is left to say in what."""
    if not maker.built_in or "split" not in maker.outputs or any(map(read_record, maker.outputs.values())):
        return False
    return all(maker.key not in keys for keys in readers_recipe["input_keys"].values())


def _has_new_values(old: Any, new: Any) -> bool:
    """Whether a setting that both have differs. One that a later release adds or drops is no new value."""
    if isinstance(old, dict) and isinstance(new, dict):
        return any(_has_new_values(old[name], new[name]) for name in old.keys() & new.keys())
    return old != new


def _changed_sources(recipe: Record, now: Sources) -> list[str]:
    """This goes by the recipe's own list of all behind it, which holds even where those results are gone."""
    then = {source["key"]: source for source in recipe["behind"]["sources"]}
    return [
        source_changed(now.get(key) or then[key])
        for key in now | then
        if now.get(key, {}).get("sha256") != then.get(key, {}).get("sha256")
    ]


def _recipe_now(job: Job, record: Record, sources: Sources, fingerprints: Fingerprints) -> Record:
    """The recipe that the result would have if the job ran today."""
    behind = record["behind"] | {
        "sources": list(sources.values()),
        "loaded": fingerprints.refreshed(record["behind"].get("loaded", {})),
    }
    loaded = fingerprints.refreshed(effective_recipe(record)["loaded"])
    return job.recipe | {"loaded": loaded, "behind": behind}
