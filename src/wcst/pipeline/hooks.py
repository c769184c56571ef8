"""What happens once before a run's jobs, and once after them."""

import os
import shutil
import time
from collections import defaultdict
from collections.abc import Container, Iterable
from pathlib import Path

from wcst.files import read_json
from wcst.pipeline.orders import WORK
from wcst.pipeline.shelf import clear_shelf, restore
from wcst.plan.job import Job
from wcst.provenance.records import SUFFIX, Record, changed_inputs, read_record

OUTDATED = ".outdated"


def before_jobs(root: Path, jobs: Iterable[Job], downloads: Iterable[str]) -> None:
    shutil.rmtree(root / WORK / "failures", ignore_errors=True)
    # Snakemake fails a finished job whose input is dated in the future. Dates mean nothing here.
    for path in (*(root / path for job in jobs for path in job.outputs.values()), *map(Path, downloads)):
        if path.exists() and path.stat().st_mtime > time.time():
            os.utime(path)


def after_success(root: Path) -> None:
    clear_shelf(root)
    for leftover in root.rglob("." + "[0-9a-f]" * 12 + ".*"):  # Of jobs that were killed while writing.
        leftover.unlink(missing_ok=True)


def set_aside_outdated(root: Path, planned: Container[str]) -> int:
    """Results that left the plan are never made again, so once their inputs change they would mislead."""
    paths = (
        path.relative_to(root).as_posix().removesuffix(SUFFIX) for path in root.glob(f"[!.]*/**/*{SUFFIX}")
    )
    left = {path: record for path in paths if path not in planned and (record := read_record(root / path))}

    def outdated(record: Record) -> bool:
        changed = changed_inputs(record, lambda used: read_record(root / used))
        return bool(changed) or any(used["path"] in moved for used in record["inputs"])

    moved: set[str] = set()
    while more := {path for path, record in left.items() if path not in moved and outdated(record)}:
        moved |= more
    for name in (path + suffix for path in moved for suffix in ("", SUFFIX)):
        if (root / name).exists():
            (root / OUTDATED / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).replace(root / OUTDATED / name)
    return len(moved)


def after_failure(root: Path, jobs: Iterable[Job]) -> str:
    """Put back what failed packs had finished, and say what went wrong, each cause once."""
    for job in jobs:
        restore(root, job)
    clear_shelf(root)
    by_message = defaultdict(list)
    for path in sorted((root / WORK / "failures").glob("[!.]*.json")):
        failure = read_json(path)
        by_message[failure["message"]].append(failure)
    lines = []
    for message, (first, *others) in by_message.items():
        more = f" and {len(others)} more" if others else ""
        lines.append(f"error: {message}\n  in {first['job']}{more}; log: {first['log']}")
    unexplained = f"The run stopped before its end. The jobs' logs are in {root / 'logs'}."
    return (
        "\n".join(lines or [unexplained]) + "\nFinished results are kept: the same command goes on from here."
    )
