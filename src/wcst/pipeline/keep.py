"""Keeping trained models and measurements after a change that the user knows to be harmless."""

from wcst.files import write_json
from wcst.pipeline.changes import changes
from wcst.pipeline.survey import Survey
from wcst.plan.job import Job
from wcst.plan.rules import RULES
from wcst.provenance.recording import now
from wcst.provenance.records import Record, read_record, record_path, standing


def keep(survey: Survey, reason: str) -> list[Job]:
    """Let each outdated result count as its job's. Its record still says what really made it.

    Tables and figures are cheap, and are made again.
    """
    kept, date = [], now().isoformat(timespec="seconds")
    maker = {path: job for job in survey.jobs.values() for path in job.outputs.values()}
    sources: dict[str, dict[str, dict[str, str]]] = {}
    for job in survey.jobs.values():
        sources[job.id] = {source["key"]: source for source in job.sources.values()}
        for path in job.input_paths:
            sources[job.id] |= sources[maker[path].id]
        records = [record for path in job.outputs.values() if (record := read_record(survey.root / path))]
        if RULES[job.rule].final or len(records) < len(job.outputs) or not _can_stand_for(records[0], job):
            continue
        outdated = [record for record in records if standing(record)["key"] != job.key]
        for record in outdated:
            entry = {
                "date": date,
                "reason": reason,
                "changes": changes(standing(record), job) or ["an input was kept"],
                **{name: getattr(job, name) for name in ("key", "settings", "code", "sources", "input_keys")},
                "behind": record["behind"] | {"sources": list(sources[job.id].values())},
            }
            write_json(record_path(survey.root / record["path"]), record | {"kept": [*record["kept"], entry]})
        kept += [job] if outdated else []
    return kept


def _can_stand_for(record: Record, job: Job) -> bool:
    """Another share of a sweep, or a result of other files, is not the same result under another key."""
    same_inputs = [used["path"] for used in record["inputs"]] == job.input_paths
    return same_inputs and record["settings"].get("shard") == job.settings.get("shard")
