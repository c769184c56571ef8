"""What `wcst status` prints."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from wcst.engine.provenance.records import is_final, read_record
from wcst.engine.provenance.versions import mixtures
from wcst.engine.provenance.why import folded
from wcst.engine.staleness.job import Job
from wcst.engine.staleness.judge import Causes


def describe(root: Path, jobs: Sequence[Job], stale: Causes, everything: bool = False) -> Iterator[str]:
    yield f"{root}: {f'{len(stale)} jobs to run' if stale else 'everything is up to date'}."
    by_cause: dict[tuple[str, ...], list[Job]] = defaultdict(list)
    for job, causes in stale.items():
        by_cause[job.rule, job.name if everything else "", *causes].append(job)
    for (rule, _, *causes), alike in by_cause.items():
        names, first = [job.name for job in alike], alike[0]
        listed = not first.built_in or is_final(str(first.within(min(first.outputs.values()))))
        yield f"{rule}{f' ×{len(names)}' * (len(names) > 1)}: {', '.join(names) if listed else folded(names)}"
        yield from (f"  {cause}" for cause in causes)

    standing = (min(job.outputs.values()) for job in jobs if job not in stale)
    records = [record for record in map(read_record, standing) if record]
    yield from mixtures(records)
    for reason in dict.fromkeys(kept["reason"] for record in records for kept in record["kept"]):
        yield f"Some results were kept after a change: {reason}"
