"""Writing a finished job's records."""

import os
import platform
import subprocess
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from wcst.engine.provenance.records import FILE_FORMAT, FORMAT, Record, standing
from wcst.engine.staleness.job import Job
from wcst.files import digest
from wcst.home import Home

_OF_THE_RUN = ("git", "packages", "device", "precision", "threads", "slurm_job_id", "started", "seconds")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def git_state(home: Home) -> dict[str, Any]:
    """Both are None outside a checkout."""
    if (home.folder / ".git").exists():
        command = ["git", "--no-optional-locks", "-C", home.folder, "status", "--porcelain=v2", "--branch"]
        try:
            lines = subprocess.check_output(list(map(str, command)), text=True, stderr=subprocess.DEVNULL)
            # A study file of the user's own is in the settings; new code is not.
            dirty = ("1 ", "2 ", "u ", "? src/", "? workflow/", "? rules/")
            head, *rest = lines.splitlines()
            return {"commit": head.split()[-1], "dirty": any(line.startswith(dirty) for line in rest)}
        except (OSError, subprocess.CalledProcessError):
            pass
    return {"commit": None, "dirty": None}


def are_committed(home: Home, files: Iterable[Path]) -> bool:
    """Whether wcst's checkout tracks them all. If not, its commit does not hold all of a job's code."""
    paths = [str(file.resolve()) for file in files]
    if not paths:
        return True
    command = ["git", "--literal-pathspecs", "-C", str(home.folder), "ls-files", "--error-unmatch", *paths]
    try:
        return subprocess.run(command, capture_output=True).returncode == 0
    except OSError:
        return False


def planned(job: Job, inputs: Mapping[Path, Record]) -> Record:
    """All of a record that is known before its job runs."""
    used = [(role, path, inputs[path]["sha256"]) for role, paths in job.inputs.items() for path in paths]
    upstream = inputs.values()
    return {
        "format": FORMAT,
        "file_format": FILE_FORMAT,
        "path": job.within(next(iter(job.outputs.values()))),
        "faces": job.settings.get("faces") is True,
        "rule": job.rule,
        "job": job.name,
        "seed": job.settings.get("seed"),
        **job.recipe,
        "modules": job.modules,
        "outputs": {role: job.within(path) for role, path in job.outputs.items()},
        "inputs": [{"role": r, "path": job.within(p), "sha256": h} for r, p, h in used if job.within(p)],
        "outside": [
            {"role": r, "path": os.path.relpath(p), "sha256": h} for r, p, h in used if not job.within(p)
        ],
        "behind": {
            "sources": _union(job.sources.values(), *(standing(r)["behind"]["sources"] for r in upstream)),
            "training": _union(*(record["behind"]["training"] for record in upstream)),
            "loaded": {name: entry for record in upstream for name, entry in _all_loaded(record).items()},
            "kept": any(record["kept"] or record["behind"]["kept"] for record in upstream),
        },
        "kept": [],
    }


def _all_loaded(record: Record) -> dict[str, Any]:
    """All of the user's that a result's job, or one before it, loaded unforeseen."""
    recipe = standing(record)
    own = {name: entry for name, entry in recipe["loaded"].items() if not name.startswith("wcst.")}
    return recipe["behind"].get("loaded", {}) | own


def computed(plan: Record, run: dict[str, Any]) -> Record:
    """`run` has `git`, `started`, `seconds` and `threads`, and whatever the job's process reported."""
    try:
        version = metadata.version("wcst")
    except metadata.PackageNotFoundError:
        version = "not installed"
    packages = {"python": platform.python_version(), "wcst": version, **run.get("packages", {})}
    defaults = {"device": "cpu", "precision": None, "slurm_job_id": os.environ.get("SLURM_JOB_ID")}
    facts = defaults | run | {"packages": packages}
    return _finished(plan, facts, run.get("loaded", {}), trains=bool(run.get("trains"))) | {"reused": None}


def reused(plan: Record, made: Record) -> Record:
    """Today's inputs and sources, with the facts of the run that computed the result."""
    record = _finished(plan, made, made["loaded"], trains=made["trains"])
    record["reused"] = {"date": now(), "key": (made["reused"] or made)["key"]}
    if made["kept"] and (made["code"], made["settings"]) != (plan["code"], plan["settings"]):
        # It was kept for this code and these settings, and not made by them.
        recipe = ("key", "settings", "code", "sources", "input_keys")
        entry = standing(made) | {name: plan[name] for name in (*recipe, "behind")}
        record |= {name: made[name] for name in recipe} | {"kept": [entry]}
    return record


def _finished(plan: Record, run: Mapping[str, Any], loaded: dict[str, Any], trains: bool) -> Record:
    plan = plan | {
        "fetched": run.get("fetched", {}),
        "hub": run.get("hub"),
        "own_code": run.get("own_code", {}),
    }
    versions = {name: run["packages"].get(name) for name in ("python", "torch")}
    own = [versions | {"precision": run["precision"]}] if trains else []
    behind = plan["behind"] | {"training": _union(own, plan["behind"]["training"])}
    return (
        plan
        | {name: run[name] for name in _OF_THE_RUN}
        | {"loaded": loaded, "trains": trains, "behind": behind}
    )


def _union(*lists: Iterable[Any]) -> list[Any]:
    return list({digest(item): item for items in lists for item in items}.values())
