"""Keeping trained models and measurements after a change that the user knows to be harmless."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from wcst.engine.provenance.records import Record, is_final, keys_of, read_record, record_path, standing
from wcst.engine.staleness.changes import changes
from wcst.engine.staleness.fingerprint import Fingerprints
from wcst.engine.staleness.job import Job
from wcst.errors import InputError
from wcst.files import write_json

# Formats of records. Results of format 1 were measured by other protocols. Before format 3, nothing says
# which weights a model loaded for itself.
_OLDEST_KEPT, _NOTES_WHAT_IS_READ = 2, 3
Behind = dict[str, dict[str, str]]
"""The sources of a job and of all upstream of it, by key."""


@dataclass
class Kept:
    changes: dict[Job, list[str]] = field(default_factory=dict)
    records: dict[Path, Record] = field(default_factory=dict)

    def write(self) -> None:
        for path, record in self.records.items():
            write_json(record_path(path), record)


def keep(jobs: Sequence[Job], fingerprints: Fingerprints, reason: str, new_sources: bool = False) -> Kept:
    """Let each outdated result count as its job's. Its record still says what really made it.

    Tables and figures are cheap, and are made again.
    """
    kept, date = Kept(), datetime.now(UTC).isoformat(timespec="seconds")
    maker = {path: job for job in jobs for path in job.outputs.values()}
    behind: dict[Job, Behind] = {}
    told: dict[Job, list[str]] = {}
    unkeepable: set[Job] = set()
    for job in jobs:
        makers = [maker[path] for path in job.input_paths]
        behind[job] = {source["key"]: source for source in job.sources.values()}
        behind[job] |= {key: source for other in makers for key, source in behind[other].items()}
        records = {path: record for path in job.outputs.values() if (record := read_record(path))}
        if not records or is_final(min(record["path"] for record in records.values())):
            continue
        first = next(iter(records.values()))
        loaded = standing(first)["loaded"]
        edited = fingerprints.causes(loaded)
        if job.key in keys_of(first) and not edited:
            continue
        if not _can_stand_for(first, job) or unkeepable & set(makers):
            unkeepable.add(job)
            continue
        new = _changed_sources(first, behind[job])
        new += fingerprints.causes({name: entry for name, entry in loaded.items() if "kind" in entry})
        if new and not new_sources:
            raise InputError(f"{new[0]}, so nothing was kept. If that changes no result, add --sources.")
        own = changes({**standing(first), "sources": job.sources}, job)
        own += edited
        told[job] = list(
            dict.fromkeys([*own, *new, *(line for other in makers for line in told.get(other, []))])
        )
        kept.changes[job] = told[job] or ["an input has changed, whose record is gone"]
        entry: dict[str, Any] = {
            "date": date,
            "reason": reason,
            "changes": kept.changes[job],
            **job.recipe,
            "loaded": fingerprints.refreshed(loaded),
            "behind": first["behind"]
            | {
                "sources": list(behind[job].values()),
                "loaded": fingerprints.refreshed(first["behind"].get("loaded", {})),
            },
        }
        for path, record in records.items():
            kept.records[path] = record | {"kept": [*record["kept"], entry]}
    return kept


def _changed_sources(record: Record, behind: Behind) -> list[str]:
    """By the record's own list of all behind it, which holds even where those results are gone."""
    then = {source["key"]: source for source in standing(record)["behind"]["sources"]}
    return [
        f"{key}: the contents of {(behind.get(key) or then[key])['name']} changed"
        for key in dict.fromkeys([*behind, *then])
        if behind.get(key, {}).get("sha256") != then.get(key, {}).get("sha256")
    ]


def _can_stand_for(record: Record, job: Job) -> bool:
    """Another share of a sweep, or a result of other files, is not the same result under another key."""
    if record["format"] < _OLDEST_KEPT:
        return False
    if record["format"] < _NOTES_WHAT_IS_READ and not job.handling.reusable:
        return False
    then = sorted(used["path"] for used in record["inputs"])
    now = sorted(filter(None, map(job.within, job.input_paths)))
    return then == now and standing(record)["settings"].get("shard") == job.settings.get("shard")
