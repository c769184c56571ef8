"""Checking results against their records, and each record against those of its inputs."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from wcst.engine.provenance.chain import chain
from wcst.engine.provenance.gathered import GATHERED, gathered
from wcst.engine.provenance.manifest import CRATE, MANIFEST, read_manifest
from wcst.engine.provenance.records import (
    DISPLACED,
    SUFFIX,
    WORK,
    Record,
    changed_inputs,
    file_problem,
    key_of,
    read_record,
    record_path,
    result_path,
    study_folder,
)
from wcst.engine.provenance.store import is_store
from wcst.errors import InputError
from wcst.progress import Progress

_NO_RESULTS = (MANIFEST, CRATE, GATHERED, "README.md")


@dataclass
class Findings:
    matching: int = 0
    problems: list[tuple[Path, str]] = field(default_factory=list)
    not_included: dict[Path, str] = field(default_factory=dict)


def verify(path: Path) -> Findings:
    """Check a result and all behind it, or every result in a folder."""
    if not path.exists() and not record_path(path).exists() and not read_record(path):
        raise InputError(f"{path} does not exist. Name a result, a study's folder or an export.")
    is_folder = path.is_dir() and not (path.name and record_path(path).exists())
    results = _results_under(path) if is_folder else [result_path(path)]
    studies: dict[Path, list[str]] = defaultdict(list)
    strays, findings = [], Findings()
    for result in results:
        record = read_record(result)
        if record and result.absolute().as_posix().endswith("/" + record["path"]):
            studies[study_folder(result, record)].append(record["path"])
        elif record:
            findings.problems.append((result, file_problem(result, record) or f"moved from {record['path']}"))
        else:
            strays.append(result)
    if included := read_manifest(path).included:
        studies[path.absolute()] += included
    if not results and not studies:
        raise InputError(f"{path} holds no results. Name a result, a study's folder or an export.")
    for root, paths in studies.items():
        _verify_study(root, paths, findings)
    to_rerun = {
        root / name: hashed for root in studies for name, hashed in read_manifest(root).to_rerun.items()
    }
    strays = [file for file in strays if file.absolute() not in to_rerun]
    for file, hashed in to_rerun.items() if is_folder else ():
        if problem := file_problem(file, {"sha256": hashed, "bytes": 0}):
            findings.problems.append((file, problem))
    findings.problems = list(dict.fromkeys(findings.problems))
    named = {file for file, _ in findings.problems}
    findings.problems += [(file, _unrecorded(file)) for file in strays if file.absolute() not in named]
    return findings


def _results_under(folder: Path) -> list[Path]:
    found: dict[Path, None] = {}
    for parent, folders, names in os.walk(folder):
        # Logs and downloads are no results. A data set may be called `logs` too, further down.
        is_study = Path(parent, "tables").is_dir() or Path(parent, WORK).is_dir()
        unwanted: tuple[str, ...] = ("logs", DISPLACED, "_downloads") if is_study else ("_downloads",)
        # Nor is the store, and a folder that has a record is one result.
        unwanted += tuple(name for name in folders if name + SUFFIX in names or is_store(Path(parent, name)))
        folders[:] = sorted(name for name in folders if name not in unwanted and not name.startswith("."))
        for name in sorted(names):
            if not name.startswith(".") and name not in _NO_RESULTS:
                found[Path(parent, name.removesuffix(SUFFIX))] = None
        found |= dict.fromkeys(Path(parent, path) for path in gathered(Path(parent)))
    return list(found)


def _verify_study(root: Path, paths: list[str], findings: Findings) -> None:
    records, left_out = chain(root, paths), read_manifest(root).left_out
    progress = Progress("files", len(records))
    for count, (path, record) in enumerate(records.items()):
        progress.at(count)
        file = root / path
        if not record:
            findings.problems.append((file, _unrecorded(file)))
            continue
        problems = list(record_problems(record, records))
        if (path in left_out or record["temporary"]) and not file.exists():
            findings.not_included[file] = left_out.get(path, "temporary")
        elif problem := file_problem(file, record):
            problems.insert(0, problem)
        elif not problems:
            findings.matching += 1
        findings.problems += [(file, problem) for problem in problems]


def _unrecorded(file: Path) -> str:
    if record_path(file).exists():
        return "its record is damaged"
    return "has no record" if file.exists() else "missing, and so is its record"


def record_problems(record: Record, records: Mapping[str, Record | None]) -> Iterator[str]:
    if any(key_of(recipe) != recipe["key"] for recipe in (record, *record["kept"])):
        yield "its record was edited: the key does not follow from the settings, code and inputs in it"
    if changed := changed_inputs(record, records.get):
        yield f"made from an input that has since changed: {changed[0]}{' and others' * (len(changed) > 1)}"
