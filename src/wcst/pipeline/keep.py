"""Keeping trained models and measurements after a change that the user knows to be harmless."""

from wcst.errors import InputError
from wcst.files import write_json
from wcst.pipeline.changes import changes
from wcst.pipeline.survey import Survey
from wcst.plan.job import Job
from wcst.plan.rules import RULES
from wcst.provenance.recording import now
from wcst.provenance.records import Record, keys_of, read_record, record_path, standing


def keep(survey: Survey, reason: str, new_sources: bool = False) -> dict[str, list[str]]:
    """Let each outdated result count as its job's. Its record still says what really made it.

    Returns the changes that were passed over, by job. Tables and figures are cheap, and are made again.
    """
    kept: dict[str, list[str]] = {}
    updated, date = [], now().isoformat(timespec="seconds")
    maker = {path: job for job in survey.jobs.values() for path in job.outputs.values()}
    sources: dict[str, dict[str, dict[str, str]]] = {}
    for job in survey.jobs.values():
        sources[job.id] = {source["key"]: source for source in job.sources.values()}
        for path in job.input_paths:
            sources[job.id] |= sources[maker[path].id]
        records = [record for path in job.outputs.values() if (record := read_record(survey.root / path))]
        if RULES[job.rule].final or len(records) < len(job.outputs) or not _can_stand_for(records[0], job):
            continue
        outdated = [record for record in records if job.key not in keys_of(record)]
        for record in outdated:
            kept[job.id] = changes(standing(record), job)
            for role, source in job.sources.items():
                if (
                    source["sha256"] != standing(record)["sources"].get(role, {}).get("sha256")
                    and not new_sources
                ):
                    raise InputError(
                        f"{source['key']}: the contents of {source['name']} changed, so nothing was kept. "
                        "If the pictures and labels are the same, add --sources."
                    )
            entry = {
                "date": date,
                "reason": reason,
                "changes": kept[job.id] or ["an input was kept"],
                **{name: getattr(job, name) for name in ("key", "settings", "code", "sources", "input_keys")},
                "behind": record["behind"] | {"sources": list(sources[job.id].values())},
            }
            updated.append(record | {"kept": [*record["kept"], entry]})
    for record in updated:
        write_json(record_path(survey.root / record["path"]), record)
    return kept


def _can_stand_for(record: Record, job: Job) -> bool:
    """Another share of a sweep, or a result of other files, is not the same result under another key."""
    same_inputs = [used["path"] for used in record["inputs"]] == job.input_paths
    return same_inputs and record["settings"].get("shard") == job.settings.get("shard")
