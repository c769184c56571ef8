"""The time and disk space that each job of a study will take."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from wcst.config.schema import Config
from wcst.cores import usable_cores
from wcst.engine.estimate.resources import at_once_on_local_cards
from wcst.engine.estimate.speed import MOST_TIMED, Machine, Speed, measure
from wcst.engine.provenance.store import COPIED_UP_TO
from wcst.engine.staleness.fingerprint import SCRIPT
from wcst.engine.staleness.job import Job
from wcst.files import digest

Work = Mapping[str, int]
"""The images that a job has `trained` on at most, its `trained_expected`, those `scored`, and `gpu_mb`."""

# Times that no model takes are given in *starts*: the time in which this machine starts torch afresh.
_STARTS_BY_SCRIPT = {
    "draw": 0.3,
    "split": 0.15,
    "measure_dataset_balance": 1.0,
    "measure_split_balance": 0.3,
    "write_report": 0.3,
}
_STARTS_OF_ANOTHER_SCRIPT = 0.07
_STARTS_OF_A_DATA_SET = 1.0
_STARTS_OF_A_FORKED_JOB = 0.15
_PHOTOS_PREPARED_A_SECOND = 1000

_UTKFACE_PHOTOS = 23_708
_POSITIONS_IN_DSPRITES = 32
_SPRITES_AT_A_POSITION = 720

_BYTES_OF_A_SPRITE = 580
_BYTES_OF_A_WEIGHT = 4
_BYTES_OF_A_MEASUREMENT = 12e3
_BYTES_BY_OUTPUT = {"png": 150e3, "split": 150e3, "page": 5e6}
_BYTES_OF_ANOTHER_JOB = 50e3
_MODELS_IN_A_CURVE = 3


@dataclass(frozen=True)
class Cost:
    seconds: float
    bytes: float


def workers(config: Config, jobs: Iterable[Work]) -> int:
    """How many jobs run at a time on this machine."""
    count = max(1, usable_cores() // config.compute.threads)
    largest = max(work["gpu_mb"] for work in jobs)
    return min(count, at_once_on_local_cards(config, largest) or count)


def models_of(config: Config, jobs: Iterable[Job]) -> list[dict[str, Any]]:
    """Each model that the jobs run, once for each batch size, as `measure` takes them."""
    return list({digest(model): model for job in jobs for model in _models_run_by(job, config)}.values())


def time_here(config: Config, jobs: Iterable[Job], at_once: int) -> Machine:
    compute, timed = config.compute, min(at_once, MOST_TIMED)
    return measure(models_of(config, jobs), compute.device, compute.threads, timed, compute.graphs)


def costs(config: Config, jobs: Mapping[Job, Work], machine: Machine) -> dict[Job, Cost]:
    """`machine` has the speeds of `models_of` these jobs."""
    speed_of = dict(zip(map(digest, models_of(config, jobs)), machine.speeds, strict=True))
    is_forked = machine.device == "cpu" or config.compute.fork
    start_with_model = machine.start * _STARTS_OF_A_FORKED_JOB if is_forked else machine.start
    found = {}
    for job, work in jobs.items():
        if speeds := [speed_of[digest(model)] for model in _models_run_by(job, config)]:
            cost = _with_model(job, work, speeds, start_with_model)
        elif "images" in job.outputs and job.name in config.datasets:
            cost = _of_data_set(job.name, config, machine.start)
        else:
            cost = _without_model(job, machine.start)
        is_copied_to_the_store = cost.bytes <= COPIED_UP_TO
        found[job] = Cost(cost.seconds, 2 * cost.bytes) if is_copied_to_the_store else cost
    return found


def _models_run_by(job: Job, config: Config) -> list[dict[str, Any]]:
    architecture = job.settings.get("architecture")
    if not job.runs_model or not architecture:
        return []
    sections = (section for section in job.settings.values() if isinstance(section, dict))
    shared = {
        "model": architecture["model"],
        "image_size": config.image_size,
        "classes": 2,
        "batch": max(section.get("batch_size", 0) for section in sections) or config.solution.batch_size,
        "precision": config.precision,
    }
    # A job that looks for the narrowest model has the options of each width.
    variants = job.settings.get("narrowed", [architecture["options"]])
    return [shared | {"options": options} for options in variants]


def _with_model(job: Job, work: Work, speeds: list[Speed], start: float) -> Cost:
    training = work["trained_expected"] * fmean(speed.trained for speed in speeds)
    scoring = work["scored"] * fmean(speed.scored for speed in speeds)
    saved_models = 0
    if "weights" in job.outputs:
        saved_models = 1
    elif "curve" in job.outputs:
        saved_models = _MODELS_IN_A_CURVE
    weights = saved_models * speeds[0].parameters * _BYTES_OF_A_WEIGHT
    return Cost(start + training + scoring, weights + _BYTES_OF_A_MEASUREMENT * len(job.outputs))


def _of_data_set(name: str, config: Config, start: float) -> Cost:
    dataset = config.datasets[name]
    seconds = _STARTS_OF_A_DATA_SET * start
    if dataset.kind == "dsprites":
        positions = dataset.positions if dataset.source == "rendered" else _POSITIONS_IN_DSPRITES
        return Cost(seconds, positions**2 * _SPRITES_AT_A_POSITION * _BYTES_OF_A_SPRITE)
    photos = _UTKFACE_PHOTOS
    if dataset.images:
        photos = sum(len(files) for _, _, files in os.walk(Path(dataset.images).expanduser()))
    return Cost(seconds + photos / _PHOTOS_PREPARED_A_SECOND, photos * 3 * config.image_size**2)


def _without_model(job: Job, start: float) -> Cost:
    script = job.modules[0].removeprefix(SCRIPT) if job.modules else ""
    sizes = (size for role, size in _BYTES_BY_OUTPUT.items() if role in job.outputs)
    return Cost(
        _STARTS_BY_SCRIPT.get(script, _STARTS_OF_ANOTHER_SCRIPT) * start, next(sizes, _BYTES_OF_ANOTHER_JOB)
    )
