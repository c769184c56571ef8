"""Where a result came from, as a short tree: all the jobs of one rule fold into one entry."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from wcst.engine.provenance.records import Record, changed_inputs

_MOST_NAMED = 5
Chain = dict[str, Record | None]


def as_json(record: Record, behind: Chain) -> dict[str, Any]:
    return {
        **record,
        "chain": {path: found for path, found in behind.items() if found and path != record["path"]},
        "without_record": [path for path, found in behind.items() if not found],
    }


def as_text(record: Record, behind: Chain) -> str:
    by_rule: dict[str, list[Record]] = defaultdict(list)
    for found in behind.values():
        if found:
            by_rule[found["rule"]].append(found)
    shown = {record["rule"]}

    def entry(records: list[Record], indent: str) -> Iterator[str]:
        inputs = [used for each in records for used in each["inputs"]]
        rules = dict.fromkeys(found["rule"] for used in inputs if (found := behind[used["path"]]))
        fresh = [rule for rule in rules if rule not in shown]
        shown.update(fresh)
        yield from (f"{indent}{'│' if fresh else ' '} {line}" for line in _details(records, inputs, behind))
        for rule in fresh:
            last = rule == fresh[-1]
            yield f"{indent}{'└' if last else '├'}─ {_title(by_rule[rule])}"
            yield from entry(by_rule[rule], indent + ("   " if last else "│  "))

    sources = [f"source {s['key']}: {s['name']}\n  sha256 {s['sha256']}" for s in record["behind"]["sources"]]
    own = f"sha256 {record['sha256']}\nkey {record['key']}, started {record['started']}"
    ending = sources or ["no source: it comes from code and settings alone"]
    return "\n".join([f"{record['rule']}: {record['path']}", *entry([record], ""), own, *ending])


def _title(records: list[Record]) -> str:
    jobs = list(dict.fromkeys(record["job"] for record in records))
    name = records[0]["path"] if len(records) == 1 else folded(jobs)
    return f"{records[0]['rule']}{f' ×{len(jobs)}' * (len(jobs) > 1)}: {name}"


def _details(records: list[Record], inputs: list[dict[str, str]], behind: Chain) -> Iterator[str]:
    jobs = list({record["job"]: record for record in records}.values())
    facts = [
        _either(_commit(job["git"]) for job in jobs),
        _either(f"{job['device']} {job['precision'] or ''}".strip() for job in jobs),
        _either(f"torch {job['packages']['torch']}" for job in jobs if "torch" in job["packages"]),
        _either(f"SLURM job {job['slurm_job_id']}" for job in jobs if job["slurm_job_id"]),
        f"{sum(job['seconds'] for job in jobs):,.0f} s",
    ]
    yield ", ".join(fact for fact in facts if fact)
    if reused := sum(bool(job["reused"]) for job in jobs):
        yield f"{f'{reused} of them ' * (len(jobs) > 1)}reused from the store, not computed again"
    for used in (used for record in records for used in record["outside"]):
        yield f"also from {used['path']}, outside this folder"
    if own := list(dict.fromkeys(name for job in jobs for name in job["own_code"])):
        yield f"with your own code: {_listed(own)}"
    read = (name for job in jobs for name, entry in job["loaded"].items() if _was_found(entry))
    if names := list(dict.fromkeys(read)):
        yield f"which read: {_listed(names)}"
    for hub in {str(job["hub"]): job["hub"] for job in jobs if job.get("hub")}.values():
        yield f"from the hub: {hub['name']}@{hub['commit']}"
    for reason in dict.fromkeys(kept["reason"] for job in jobs for kept in job["kept"]):
        yield f"kept after a change: {reason}"
    absent = list(dict.fromkeys(used["path"] for used in inputs if not behind[used["path"]]))
    changed = [path for record in records for path in changed_inputs(record, behind.get)]
    for paths, problem in ((absent, "no record here of"), (changed, "changed since:")):
        if paths:
            yield f"{problem} {folded(paths)}"


def _was_found(entry: dict[str, Any]) -> bool:
    return "kind" in entry and entry["fingerprint"] != "gone"


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _commit(git: dict[str, Any]) -> str:
    return f"commit {git['commit'][:9]}{' with edits' * git['dirty']}" if git["commit"] else "no commit"


def _either(values: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(values))
    return " or ".join(distinct[:2]) + f" or {len(distinct) - 2} more" * (len(distinct) > 2)


def folded(paths: Iterable[str]) -> str:
    """`a/seed0`, `a/seed1` and `b/seed0` as `{a,b}/seed{0,1}`."""
    columns: dict[int, dict[str, None]] = defaultdict(dict)
    for path in paths:
        for depth, name in enumerate(path.split("/")):
            columns[depth][name] = None
    return "/".join(_braces(list(names)) for names in columns.values())


def _braces(names: list[str]) -> str:
    if len(names) == 1:
        return names[0]
    stems = {re.sub(r"[\d-]+$", "", name) for name in names}
    stem = stems.pop() if len(stems) == 1 else ""
    ends = [name.removeprefix(stem) for name in names]
    return f"{stem}{{{','.join(ends if len(ends) <= 4 else [*ends[:2], '…', ends[-1]])}}}"
