"""The jobs whose results a table gathers. Each job is a row of its wildcards' values."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wcst.config.schema import Config
from wcst.config.subject import Subject, slug
from wcst.config.sweep import sweep_of

Row = dict[str, Any]


def paths(pattern: object, jobs: Iterable[Row]) -> list[str]:
    """A rule's output for each of these jobs."""
    found = []
    for job in jobs:
        slugs = {name: slug(job[name]) for name in ("architecture", "cue") if name in job}
        found.append(str(pattern).format_map(job | slugs))
    return found


def labels(jobs: Iterable[Row]) -> list[Row]:
    """The columns that lead each job's rows in a table. Which shard measured them says nothing."""
    return [{name: value for name, value in job.items() if name != "shard"} for job in jobs]


def each_dataset(study: Config) -> list[Row]:
    return [{"dataset": name} for name in study.run.datasets]


def each_subject(study: Config, section: str) -> list[Row]:
    """The model and cue set that the section `probes` or `further` names, on each data set."""
    return [subject.labels for subject in _subjects(study, section)]


def each_further_seed(study: Config) -> list[Row]:
    subjects = each_subject(study, "further")
    return [subject | {"seed": seed} for subject in subjects for seed in study.further.seeds]


def each_repeat(study: Config) -> list[Row]:
    subjects = each_subject(study, "probes")
    return [subject | {"repeat": repeat} for subject in subjects for repeat in range(study.probes.repeats)]


def each_solution(study: Config) -> list[Row]:
    return [
        subject.labels | {"cue": cue, "repeat": repeat}
        for subject in _subjects(study, "probes")
        for repeat in range(study.probes.repeats)
        for cue in subject.cues
    ]


def first_repeat(jobs: Iterable[Row]) -> list[Row]:
    return [job for job in jobs if job["repeat"] == 0]


def in_shards(jobs: Iterable[Row], count: int) -> list[Row]:
    return [job | {"shard": shard} for job in jobs for shard in range(count)]


def _subjects(study: Config, section: str) -> list[Subject]:
    """A section whose experiments do not run is not checked, and so may name what is not there."""
    chosen = getattr(study, section)
    if chosen.architecture not in study.architectures:
        return []
    datasets = [name for name in study.run.datasets if chosen.cue_set in study.datasets[name].sets]
    return [Subject(study, dataset, chosen.cue_set, chosen.architecture) for dataset in datasets]


@dataclass(frozen=True)
class PlannedSplit:
    labels: Row
    facts: Path
    """Its table of classes and sizes."""


def each_split(study: Config) -> list[PlannedSplit]:
    """The splits of the preference test. Points of a sweep that differ only in training share one."""
    sweep, found = sweep_of(study), {}
    for dataset, cue_set in dict.fromkeys(model[:2] for model in sweep.models):
        for point in sweep.points:
            row = {"dataset": dataset, "cue_set": cue_set}
            row |= {key: point.values[key] for key in sweep.split_keys}
            name = sweep.name(point, dataset, cue_set)
            stem = study.folder / "measurements/split" / dataset / cue_set / name
            found[tuple(row.values())] = PlannedSplit(row, Path(f"{stem}.csv"))
    return list(found.values())


@dataclass(frozen=True)
class PlannedRun:
    labels: Row
    folder: Path
    came_trained: bool
    """The user has trained the model already, so it is only scored."""


def each_run(study: Config) -> list[PlannedRun]:
    """The runs of the preference test."""
    sweep, found = sweep_of(study), []
    for model, point in itertools.product(sweep.models, sweep.points):
        subject = Subject(point.study, *model)
        folder = study.folder / "runs" / subject.dataset / subject.cue_set / slug(subject.name)
        folder /= sweep.name(point, *model)
        if subject.architecture.trained:
            found.append(PlannedRun(subject.labels | {"seed": 0} | point.values, folder / "trained", True))
            continue
        for seed in study.seeds:
            row = subject.labels | {"seed": seed} | point.values
            found.append(PlannedRun(row, folder / f"seed{seed}", False))
    return found
