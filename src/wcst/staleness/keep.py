"""Keeping trained models and measurements after a change that the user knows to be harmless."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from wcst.errors import InputError
from wcst.files import write_json
from wcst.provenance.records import FORMAT, Record, is_final, keys_of, read_record, record_path, standing
from wcst.staleness.changes import changes
from wcst.staleness.fingerprint import Fingerprints
from wcst.staleness.job import Job
from wcst.staleness.params import Source
from wcst.staleness.sources import is_here, released_hash

Behind = dict[str, tuple[dict[str, str], Source]]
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
        behind[job] = {source["key"]: (source, job.locations[role]) for role, source in job.sources.items()}
        behind[job] |= {key: source for other in makers for key, source in behind[other].items()}
        records = {path: record for path in job.outputs.values() if (record := read_record(path))}
        if not records or is_final(min(record["path"] for record in records.values())):
            continue
        first = next(iter(records.values()))
        edited = fingerprints.changed(standing(first)["loaded"])
        if job.key in keys_of(first) and not edited:
            continue
        if not _can_stand_for(first, job) or unkeepable & set(makers):
            unkeepable.add(job)
            continue
        new = _changed_sources(first, behind[job])
        if new and not new_sources:
            raise InputError(
                f"{new[0]}, so nothing was kept. If the pictures and labels are the same, add --sources."
            )
        own = changes({**standing(first), "sources": job.sources}, job)
        own += [f"code changed: {', '.join(edited)}"] * bool(edited)
        told[job] = list(
            dict.fromkeys([*own, *new, *(line for other in makers for line in told.get(other, []))])
        )
        kept.changes[job] = told[job] or ["an input has changed, whose record is gone"]
        entry: dict[str, Any] = {
            "date": date,
            "reason": reason,
            "changes": kept.changes[job],
            **job.recipe,
            "loaded": fingerprints.refreshed(standing(first)["loaded"]),
            "behind": first["behind"] | {"sources": [source for source, _ in behind[job].values()]},
        }
        for path, record in records.items():
            kept.records[path] = record | {"kept": [*record["kept"], entry]}
    return kept


def _changed_sources(record: Record, behind: Behind) -> list[str]:
    """By the record's own list of all behind it, which holds even where those results are gone."""
    then = {source["key"]: source["sha256"] for source in standing(record)["behind"]["sources"]}
    found = []
    for key in dict.fromkeys([*behind, *then]):
        source, place = behind.get(key, ({"name": "its source"}, None))
        if then.get(key) == source.get("sha256"):
            continue
        by_old_rule = record["format"] < FORMAT and place and place.listed_in and is_here(place)
        if not (place and by_old_rule and released_hash(place) == then.get(key)):
            found.append(f"{key}: the contents of {source['name']} changed")
    return found


def _can_stand_for(record: Record, job: Job) -> bool:
    """Another share of a sweep, or a result of other files, is not the same result under another key."""
    settings = standing(record)["settings"]
    same_inputs = sorted(used["path"] for used in record["inputs"]) == sorted(
        filter(None, map(job.within, job.input_paths))
    )
    # Where a release has given a measurement new settings, it has new columns too.
    same_kind = record["path"].startswith(("data/", "splits/", "runs/")) or _names(settings) == _names(
        job.settings
    )
    return (
        same_inputs
        and settings.get("shard") == job.settings.get("shard")
        and (same_kind or record["format"] > 1)
    )


def _names(settings: dict[str, Any]) -> set[tuple[str, ...]]:
    return {(name, *(sorted(value) if isinstance(value, dict) else ())) for name, value in settings.items()}
