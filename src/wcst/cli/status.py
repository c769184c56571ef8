"""What `wcst status` prints."""

from collections import defaultdict
from collections.abc import Iterator

from wcst.pipeline.survey import Survey
from wcst.plan.rules import RULES
from wcst.provenance.records import read_record
from wcst.provenance.versions import mixtures
from wcst.provenance.why import folded


def describe(survey: Survey, everything: bool) -> Iterator[str]:
    downloads = survey.pending_downloads
    count = len(survey.stale) + len(downloads)
    yield f"{survey.root}: {f'{count} jobs to run' if count else 'everything is up to date'}."
    yield from (f"download: {path}\n  not fetched yet" for path in downloads)

    by_cause: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, causes in survey.stale.items():
        job = survey.jobs[name]
        by_cause[job.rule, name if everything else "", *causes].append(job.name)
    for (rule, _, *causes), names in by_cause.items():
        shown = ", ".join(names) if RULES[rule].final else folded(names)
        yield f"{rule}{f' ×{len(names)}' * (len(names) > 1)}: {shown}"
        yield from (f"  {cause}" for cause in causes)

    standing = (job for name, job in survey.jobs.items() if name not in survey.stale)
    records = [record for job in standing if (record := read_record(survey.root / min(job.outputs.values())))]
    yield from mixtures(records)
    for reason in dict.fromkeys(kept["reason"] for record in records for kept in record["kept"]):
        yield f"Some results were kept after a change: {reason}"
