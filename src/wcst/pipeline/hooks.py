"""What happens once before a run's jobs, and once after them."""

import os
import shutil
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from wcst.files import read_json
from wcst.pipeline.orders import WORK
from wcst.pipeline.shelf import clear_shelf, restore
from wcst.plan.job import Job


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
