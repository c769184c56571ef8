"""`wcst verify`: checking results against their records, and each record against those of its inputs."""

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
    WORK,
    Record,
    changed_inputs,
    file_problem,
    key_of,
    read_record,
    recipes,
    record_path,
    result_path,
    side_files,
    study_folder,
)
from wcst.engine.provenance.store import is_store
from wcst.errors import InputError
from wcst.progress import Progress

_NOT_RESULTS = (MANIFEST, CRATE, GATHERED, "README.md")
_NAME_SOMETHING_ELSE = "Name a result, a study's folder or an export."


@dataclass
class Findings:
    matching: int = 0
    problems: list[tuple[Path, str]] = field(default_factory=list)
    not_included: dict[Path, str] = field(default_factory=dict)
    """The files that are absent on purpose, and why."""


def verify(path: Path) -> Findings:
    """Check a result and all behind it, or every result in a folder."""
    if not path.exists() and not record_path(path).exists() and not read_record(path):
        raise InputError(f"{path} does not exist. {_NAME_SOMETHING_ELSE}")
    # A folder that has a record is itself one result.
    is_whole_folder = path.is_dir() and not (path.name and record_path(path).exists())
    results = _results_under(path) if is_whole_folder else [result_path(path)]
    exported = read_manifest(path).included
    if not results and not exported:
        raise InputError(f"{path} holds no results. {_NAME_SOMETHING_ELSE}")

    findings = Findings()
    paths_by_study: dict[Path, list[str]] = defaultdict(list)
    without_record = []
    for result in results:
        record = read_record(result)
        if not record:
            without_record.append(result)
        elif result.absolute().as_posix().endswith("/" + record["path"]):
            paths_by_study[study_folder(result, record)].append(record["path"])
        else:
            findings.problems.append((result, file_problem(result, record) or f"moved from {record['path']}"))
    if exported:
        paths_by_study[path.absolute()] += exported

    explained = set()
    for root, paths in paths_by_study.items():
        _verify_study(root, paths, findings)
        # An export's environment, code and study file have their hashes in the manifest, and no records.
        for name, sha256 in read_manifest(root).to_rerun.items():
            explained.add(root / name)
            if is_whole_folder and (problem := file_problem(root / name, {"sha256": sha256, "bytes": 0})):
                findings.problems.append((root / name, problem))
    findings.problems = list(dict.fromkeys(findings.problems))
    explained |= {file for file, _ in findings.problems}
    findings.problems += [
        (file, _why_no_record(file)) for file in without_record if file.absolute() not in explained
    ]
    return findings


def record_problems(record: Record, records: Mapping[str, Record | None]) -> Iterator[str]:
    """What is wrong with a record itself, and with how it fits the `records` of its inputs."""
    if any(key_of(recipe) != recipe["key"] for recipe in recipes(record)):
        yield "its record was edited: the key does not follow from the settings, code and inputs in it"
    if changed := changed_inputs(record, records.get):
        others = " and others" if len(changed) > 1 else ""
        yield f"made from an input that has since changed: {changed[0]}{others}"


def _results_under(folder: Path) -> list[Path]:
    """Each file that is a result or should be one, and each result of which only the record is left."""
    found: list[Path] = []
    not_results: set[Path] = set()
    for parent_name, folders, files in os.walk(folder):
        parent = Path(parent_name)
        folders[:] = [name for name in sorted(folders) if _may_hold_results(parent / name)]
        names = (name for name in sorted(files) if not name.startswith(".") and name not in _NOT_RESULTS)
        found += [result_path(parent / name) for name in names]
        found += [parent / path for path in gathered(parent)]
        not_results |= {parent / path for path in side_files(parent)}
    return [path for path in dict.fromkeys(found) if path not in not_results]


def _may_hold_results(folder: Path) -> bool:
    if folder.name.startswith(".") or folder.name == "_downloads":
        return False
    # Further down, a data set may be called `logs` too.
    is_atop_a_study = (folder.parent / "tables").is_dir() or (folder.parent / WORK).is_dir()
    if is_atop_a_study and folder.name in ("logs", DISPLACED):
        return False
    is_one_result = record_path(folder).exists()
    return not is_one_result and not is_store(folder)


def _verify_study(root: Path, paths: list[str], findings: Findings) -> None:
    records = chain(root, paths)
    left_out = read_manifest(root).left_out
    progress = Progress("files", len(records))
    for count, (path, record) in enumerate(records.items()):
        progress.at(count)
        file = root / path
        if not record:
            findings.problems.append((file, _why_no_record(file)))
            continue
        problems = list(record_problems(record, records))
        if (path in left_out or record["temporary"]) and not file.exists():
            findings.not_included[file] = left_out.get(path, "temporary")
        elif problem := file_problem(file, record):
            problems.insert(0, problem)
        elif not problems:
            findings.matching += 1
        findings.problems += [(file, problem) for problem in problems]


def _why_no_record(file: Path) -> str:
    if record_path(file).exists():
        return "its record is damaged"
    return "has no record" if file.exists() else "missing, and so is its record"
