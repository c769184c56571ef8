"""Writing a finished job's records."""

import os
import platform
import subprocess
import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from wcst.files import digest, sha256, write_json
from wcst.home import Home
from wcst.plan.job import Job
from wcst.provenance.records import FILE_FORMAT, FORMAT, Record, record_path, standing

_LOADED = (
    "torch",
    "torchvision",
    "numpy",
    "pandas",
    "scipy",
    "sklearn",
    "h5py",
    "PIL",
    "matplotlib",
    "jinja2",
)


def now() -> datetime:
    return datetime.now(UTC)


def git_state(home: Home) -> dict[str, Any]:
    """Both are None outside a checkout."""
    if (home.folder / ".git").exists():
        command = [
            "git",
            "--no-optional-locks",
            "-C",
            str(home.folder),
            "status",
            "--porcelain=v2",
            "--branch",
        ]
        try:
            lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
            # A study file of the user's own is in the settings; new code is not.
            changed = [
                line for line in lines if line[0] in "12u" or line.startswith(("? src/", "? workflow/"))
            ]
            return {"commit": lines[0].split()[-1], "dirty": bool(changed)}
        except (OSError, subprocess.CalledProcessError):
            pass
    return {"commit": None, "dirty": None}


def package_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    try:
        versions["wcst"] = metadata.version("wcst")
    except metadata.PackageNotFoundError:
        versions["wcst"] = "not installed"
    return versions | {name: str(sys.modules[name].__version__) for name in _LOADED if name in sys.modules}


def write_records(
    root: Path,
    job: Job,
    inputs: dict[str, Record],
    started: datetime,
    git: dict[str, Any],
    used: dict[str, Any],
) -> None:
    packages = package_versions()
    own = []
    if used.get("trains"):
        own = [{"python": packages["python"], "torch": packages["torch"], "precision": used["precision"]}]
    upstream = inputs.values()
    shared = {
        "key": job.key,
        "rule": job.rule,
        "job": job.name,
        "seed": job.settings.get("seed"),
        "settings": job.settings,
        "inputs": [
            {"role": role, "path": path, "sha256": inputs[path]["sha256"]}
            for role, paths in job.inputs.items()
            for path in paths
        ],
        "input_keys": job.input_keys,
        "sources": job.sources,
        "modules": job.modules,
        "code": job.code,
        "git": git,
        "packages": packages,
        "device": used.get("device", "cpu"),
        "precision": used.get("precision"),
        "threads": used["threads"],
        "slurm_job_id": os.environ.get("SLURM_JOB_ID"),
        "started": started.isoformat(timespec="seconds"),
        "seconds": round((now() - started).total_seconds(), 2),
        "behind": {
            "sources": _union(job.sources.values(), *map(_sources_behind, upstream)),
            "training": _union(own, *(record["behind"]["training"] for record in upstream)),
            "kept": any(record["kept"] or record["behind"]["kept"] for record in upstream),
        },
        "kept": [],
    }
    for path in job.outputs.values():
        result = root / path
        about = {"path": path, "sha256": sha256(result), "bytes": result.stat().st_size, "faces": job.faces}
        write_json(record_path(result), {"format": FORMAT, "file_format": FILE_FORMAT, **about, **shared})


def _sources_behind(record: Record) -> list[dict[str, str]]:
    return standing(record)["behind"]["sources"]


def _union(*lists: Iterable[Any]) -> list[Any]:
    return list({digest(item): item for items in lists for item in items}.values())
