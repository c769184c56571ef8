"""What goes into a job's records: first the plan, and then the facts of the run that gave the results."""

import os
import platform
import subprocess
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from wcst.engine.provenance.records import FILE_FORMAT, FORMAT, Record, effective_recipe
from wcst.engine.staleness.job import Job
from wcst.files import digest
from wcst.home import Home

_FACTS_OF_A_RUN = (
    *("git", "packages", "device", "precision", "threads", "slurm_job_id", "started", "seconds"),
    *("peak_memory_mb", "peak_gpu_memory_mb", "loaded", "trains"),
)
_FIELDS_OF_A_RECIPE = ("key", "settings", "code", "sources", "input_keys")
# How `git status --porcelain=v2` begins the line of an edited file, and of new code. A new study file is no
# edit, since it is in the settings.
_EDITS = ("1 ", "2 ", "u ", "? src/", "? workflow/", "? rules/")


def planned(job: Job, inputs: Mapping[Path, Record]) -> Record:
    """All of a record that is known before its job runs. `inputs` has the record of each input."""
    inside = []
    outside = []
    for role, paths in job.inputs.items():
        for path in paths:
            if within := job.within(path):
                inside.append({"role": role, "path": within, "sha256": inputs[path]["sha256"]})
            else:
                outside.append(
                    {"role": role, "path": os.path.relpath(path), "sha256": inputs[path]["sha256"]}
                )
    return {
        "format": FORMAT,
        "file_format": FILE_FORMAT,
        "path": job.within(job.first_output),
        "faces": job.settings.get("faces") is True,
        "rule": job.rule,
        "job": job.name,
        "seed": job.settings.get("seed"),
        **job.recipe,
        "modules": job.modules,
        "outputs": {role: job.within(path) for role, path in job.outputs.items()},
        "inputs": inside,
        "outside": outside,
        "behind": _behind(job, inputs.values()),
        "kept": [],
    }


def _behind(job: Job, inputs: Iterable[Record]) -> dict[str, Any]:
    """What all the jobs upstream rest on, so that a table can tell it even once their records are gone."""
    sources = list(job.sources.values())
    trainings = []
    loaded: dict[str, Any] = {}
    any_kept = False
    for record in inputs:
        recipe = effective_recipe(record)
        sources += recipe["behind"]["sources"]
        trainings += record["behind"]["training"]
        loaded |= recipe["behind"].get("loaded", {})
        loaded |= {name: entry for name, entry in recipe["loaded"].items() if not name.startswith("wcst.")}
        any_kept = any_kept or bool(record["kept"]) or record["behind"]["kept"]
    return {
        "sources": _distinct(sources),
        "training": _distinct(trainings),
        "loaded": loaded,
        "kept": any_kept,
    }


def computed(plan: Record, facts: dict[str, Any]) -> Record:
    """The record of a job that ran. `facts` are what the engine saw of it, and what its process reported."""
    unless_reported: dict[str, Any] = {
        "device": "cpu",
        "precision": None,
        "slurm_job_id": os.environ.get("SLURM_JOB_ID"),
        "peak_memory_mb": None,
        "peak_gpu_memory_mb": None,
        "loaded": {},
        "trains": False,
    }
    packages = {"python": platform.python_version(), "wcst": _own_version(), **facts.get("packages", {})}
    return _with_facts(plan, unless_reported | facts | {"packages": packages}) | {"reused": None}


def reused(plan: Record, earlier: Record) -> Record:
    """The record of a result from the store: today's plan, with the facts of the run that computed it."""
    record = _with_facts(plan, earlier)
    record["reused"] = {"date": now(), "key": (earlier["reused"] or earlier)["key"]}
    was_made_as_planned = earlier["code"] == plan["code"] and earlier["settings"] == plan["settings"]
    if earlier["kept"] and not was_made_as_planned:
        # `wcst keep` let it stand for this plan, and the record must go on saying what really made it.
        record |= {name: earlier[name] for name in _FIELDS_OF_A_RECIPE}
        kept_for = effective_recipe(earlier) | {name: plan[name] for name in (*_FIELDS_OF_A_RECIPE, "behind")}
        record["kept"] = [kept_for]
    return record


def _with_facts(plan: Record, facts: Mapping[str, Any]) -> Record:
    record = plan | {name: facts[name] for name in _FACTS_OF_A_RUN}
    record |= {
        "fetched": facts.get("fetched", {}),
        "hub": facts.get("hub"),
        "own_code": facts.get("own_code", {}),
    }
    if facts["trains"]:
        training = {
            "python": facts["packages"].get("python"),
            "torch": facts["packages"].get("torch"),
            "precision": facts["precision"],
        }
        record["behind"] = plan["behind"] | {"training": _distinct([training, *plan["behind"]["training"]])}
    return record


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def git_state(home: Home) -> dict[str, Any]:
    """The `commit` of wcst's checkout, and whether it is `dirty`. Both are None outside a checkout."""
    is_checkout = (home.folder / ".git").exists()
    status = (
        _git(home, "--no-optional-locks", "status", "--porcelain=v2", "--branch") if is_checkout else None
    )
    if not status:
        return {"commit": None, "dirty": None}
    head, *lines = status.splitlines()
    return {"commit": head.split()[-1], "dirty": any(line.startswith(_EDITS) for line in lines)}


def are_committed(home: Home, files: Iterable[Path]) -> bool:
    """Whether wcst's checkout tracks all these files. If not, its commit lacks some of a job's code."""
    paths = [str(file.resolve()) for file in files]
    return not paths or _git(home, "--literal-pathspecs", "ls-files", "--error-unmatch", *paths) is not None


def _git(home: Home, *arguments: str) -> str | None:
    """What git prints, or None if it fails or is not installed."""
    command = ["git", "-C", str(home.folder), *arguments]
    try:
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return None


def _own_version() -> str:
    try:
        return metadata.version("wcst")
    except metadata.PackageNotFoundError:
        return "not installed"


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list({digest(value): value for value in values}.values())
