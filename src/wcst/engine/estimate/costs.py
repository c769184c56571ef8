"""The time and disk space that each job of a study will take."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wcst.config.schema import Config
from wcst.engine.estimate.resources import at_once_on_local_cards
from wcst.engine.estimate.speed import MOST_TIMED, Machine, Speed, measure
from wcst.engine.provenance.store import COPIED_UP_TO
from wcst.engine.staleness.job import Job
from wcst.files import digest

_IN_JOB_STARTS = {
    "draw": 0.3,
    "measure_dataset_balance": 1.0,
    "measure_split_balance": 0.3,
    "write_report": 0.3,
}
"""The scripts that run no model, in units of the time that it takes to start torch afresh."""
_OTHER_JOBS, _PREPARING, _FORKED = 0.07, 2.0, 0.15
_UTKFACE_PICTURES, _SPRITES_A_PLACE, _BYTES_A_SPRITE = 23_708, 720, 580
Work = Mapping[str, int]
"""The pictures that a job has `trained` on at most, its `trained_expected`, and those `scored`."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    bytes: float


def workers(config: Config) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    count = max(1, cores // config.compute.threads)
    return min(count, at_once_on_local_cards(config) or count)


def models_of(config: Config, jobs: Iterable[Job]) -> list[dict[str, Any]]:
    """Each model that the jobs run, once for each batch size, as `measure` takes them."""
    return list({digest(model): model for job in jobs for model in _models(job, config)}.values())


def time_here(config: Config, jobs: Iterable[Job]) -> Machine:
    compute = config.compute
    at_once = min(workers(config), MOST_TIMED)
    return measure(models_of(config, jobs), compute.device, compute.threads, at_once, graphs=compute.graphs)


def costs(config: Config, jobs: Mapping[Job, Work], machine: Machine) -> dict[Job, Cost]:
    """`machine` has the speeds of `models_of` these jobs."""
    speeds = dict(zip(map(digest, models_of(config, jobs)), machine.speeds, strict=True))
    start = machine.start * (_FORKED if machine.device == "cpu" or config.compute.fork else 1)
    found = {
        job: _modelling(job, work, [speeds[digest(model)] for model in timed], start)
        if (timed := _models(job, config))
        else _light(job, config, machine.start)
        for job, work in jobs.items()
    }
    return {job: _with_stored_copy(cost) for job, cost in found.items()}


def _with_stored_copy(cost: Cost) -> Cost:
    return Cost(cost.seconds, 2 * cost.bytes) if cost.bytes <= COPIED_UP_TO else cost


def _models(job: Job, config: Config) -> list[dict[str, Any]]:
    if not job.runs_model or not (architecture := job.settings.get("architecture")):
        return []
    batches = [part.get("batch_size", 0) for part in job.settings.values() if isinstance(part, dict)]
    shared = {
        "model": architecture["model"],
        "image_size": config.image_size,
        "classes": 2,
        "batch": max(batches) or config.solution.batch_size,
        "precision": config.precision,
    }
    return [
        shared | {"options": options} for options in job.settings.get("narrowed", [architecture["options"]])
    ]


def _modelling(job: Job, work: Work, speeds: list[Speed], start: float) -> Cost:
    training = work["trained_expected"] * sum(speed.trained for speed in speeds) / len(speeds)
    copies = 3 if "curve" in job.outputs and "weights" not in job.outputs else "weights" in job.outputs
    seconds = start + training + work["scored"] * speeds[0].scored
    return Cost(seconds, 4 * copies * speeds[0].parameters + 12e3 * len(job.outputs))


def _light(job: Job, config: Config, start: float) -> Cost:
    script = "".join(job.modules[:1]).rpartition(".")[2]
    if "images" not in job.outputs or job.name not in config.datasets:
        size = (
            150e3 if "png" in job.outputs or job.rule == "split" else 5e6 if "page" in job.outputs else 50e3
        )
        return Cost(_IN_JOB_STARTS.get(script, _OTHER_JOBS) * start, size)
    dataset = config.datasets[job.name]
    if dataset.kind == "dsprites":
        places = dataset.positions if dataset.source == "rendered" else 32
        return Cost(_PREPARING * start, _SPRITES_A_PLACE * places**2 * _BYTES_A_SPRITE)
    folder = Path(dataset.images).expanduser() if dataset.images else None
    pictures = sum(len(names) for _, _, names in os.walk(folder)) if folder else _UTKFACE_PICTURES
    return Cost(_PREPARING * start + pictures / 1000, pictures * 3 * config.image_size**2)
