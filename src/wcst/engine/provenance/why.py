"""`wcst why`: where a result came from, as a short tree in which all the jobs of one rule are one entry."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from wcst.engine.provenance.chain import Chain
from wcst.engine.provenance.records import Record, changed_inputs
from wcst.engine.staleness.unlisted import A_FOLDER, GONE, without_outside_folders


def as_json(record: Record, behind: Chain) -> dict[str, Any]:
    return {
        **record,
        "chain": {path: found for path, found in behind.items() if found and path != record["path"]},
        "without_record": [path for path, found in behind.items() if not found],
    }


def as_text(record: Record, behind: Chain) -> str:
    lines = [f"{record['rule']}: {record['path']}"]
    lines += _Tree(behind, top_rule=record["rule"]).lines_below([record], indent="")
    lines += [f"sha256 {record['sha256']}", f"key {record['key']}, started {record['started']}"]
    for source in record["behind"]["sources"]:
        lines += [f"source {source['key']}: {source['name']}", f"  sha256 {source['sha256']}"]
    if not record["behind"]["sources"]:
        lines.append("no source: it comes from code and settings alone")
    return "\n".join(lines)


class _Tree:
    """Shows each rule once, under the first rule that reads its results."""

    def __init__(self, behind: Chain, top_rule: str) -> None:
        self._behind = behind
        self._shown = {top_rule}
        self._records_by_rule: dict[str, list[Record]] = defaultdict(list)
        for record in filter(None, behind.values()):
            self._records_by_rule[record["rule"]].append(record)

    def lines_below(self, records: list[Record], indent: str) -> Iterator[str]:
        """The details of one rule's records, then a branch for each rule that made their inputs."""
        inputs = filter(None, (self._behind[path] for path in _input_paths(records)))
        branches = [rule for rule in _distinct(used["rule"] for used in inputs) if rule not in self._shown]
        self._shown.update(branches)
        trunk = "│" if branches else " "
        for line in (*_how_they_ran(records), *_input_problems(records, self._behind)):
            yield f"{indent}{trunk} {line}"
        for rule in branches:
            fork, deeper = ("└─ ", "   ") if rule == branches[-1] else ("├─ ", "│  ")
            yield indent + fork + _title(self._records_by_rule[rule])
            yield from self.lines_below(self._records_by_rule[rule], indent + deeper)


def _title(records: list[Record]) -> str:
    jobs = _distinct(record["job"] for record in records)
    name = records[0]["path"] if len(records) == 1 else folded(jobs)
    return f"{counted(records[0]['rule'], len(jobs))}: {name}"


def _how_they_ran(records: list[Record]) -> Iterator[str]:
    jobs = list({record["job"]: record for record in records}.values())  # One record of each job.
    facts = [
        _either(_commit(job["git"]) for job in jobs),
        _either(f"{job['device']} {job['precision'] or ''}".strip() for job in jobs),
        _either(f"torch {job['packages']['torch']}" for job in jobs if "torch" in job["packages"]),
        _either(f"SLURM job {job['slurm_job_id']}" for job in jobs if job["slurm_job_id"]),
        f"{sum(job['seconds'] for job in jobs):,.0f} s",
    ]
    yield ", ".join(filter(None, facts))

    if reused := [job for job in jobs if job["reused"]]:
        how_many = f"{len(reused)} of them " if len(jobs) > 1 else ""
        yield f"{how_many}reused from the store, not computed again"
    for record in records:
        for used in record["outside"]:
            yield f"also from {used['path']}, outside this folder"
    if own_code := _distinct(name for job in jobs for name in job["own_code"]):
        yield f"with your own code: {first_few(own_code)}"
    if read := _distinct(name for job in jobs for name in _what_it_read(job)):
        yield f"which read: {first_few(read)}"
    yield from _distinct(
        f"from the hub: {job['hub']['name']}@{job['hub']['commit']}" for job in jobs if job.get("hub")
    )
    yield from _distinct(f"kept after a change: {kept['reason']}" for job in jobs for kept in job["kept"])


def _input_problems(records: list[Record], behind: Chain) -> Iterator[str]:
    if absent := [path for path in _input_paths(records) if not behind[path]]:
        yield f"no record here of {folded(absent)}"
    if changed := [path for record in records for path in changed_inputs(record, behind.get)]:
        yield f"changed since: {folded(changed)}"


def _input_paths(records: list[Record]) -> list[str]:
    return _distinct(used["path"] for record in records for used in record["inputs"])


def _what_it_read(record: Record) -> list[str]:
    """The files, folders and variables that the user's code read, but not those that it found missing."""
    read = (entry for entry in record["loaded"].values() if entry["fingerprint"] not in (GONE, A_FOLDER))
    return [f"{entry['kind']} {without_outside_folders(entry['file'])}" for entry in read if "kind" in entry]


def _commit(git: dict[str, Any]) -> str:
    if not git["commit"]:
        return "no commit"
    edits = " with edits" if git["dirty"] else ""
    return f"commit {git['commit'][:9]}{edits}"


def _either(values: Iterable[str]) -> str:
    """`a`, `a or b`, or `a or b or 3 more`."""
    distinct = _distinct(values)
    if len(distinct) > 2:
        distinct[2:] = [f"{len(distinct) - 2} more"]
    return " or ".join(distinct)


def _distinct(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(values))


def counted(rule: str, jobs: int) -> str:
    """`train` for one job, and `train ×3` for three."""
    return f"{rule} ×{jobs}" if jobs > 1 else rule


def first_few(names: list[str], most: int = 5) -> str:
    """`a, b, c`, or `a, b, c, d, e and 4 more`."""
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def folded(paths: Iterable[str]) -> str:
    """`a/seed0`, `a/seed1` and `b/seed0` as `{a,b}/seed{0,1}`."""
    names_by_depth: dict[int, list[str]] = defaultdict(list)
    for path in paths:
        for depth, name in enumerate(path.split("/")):
            names_by_depth[depth].append(name)
    return "/".join(_in_braces(_distinct(names)) for names in names_by_depth.values())


def _in_braces(names: list[str]) -> str:
    if len(names) == 1:
        return names[0]
    stems = {re.sub(r"[\d-]+$", "", name) for name in names}
    stem = stems.pop() if len(stems) == 1 else ""
    endings = [name.removeprefix(stem) for name in names]
    if len(endings) > 4:
        endings[2:-1] = ["…"]
    return stem + "{" + ",".join(endings) + "}"
