"""From a job's wildcards to the part of the study that they name."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from wcst.config.datasets import DatasetConfig
from wcst.config.schema import Config
from wcst.config.subject import Subject, slug
from wcst.config.sweep import sweep_of

Wildcards = Any
"""Snakemake's, which has each wildcard as an attribute."""
ByJob = Callable[[Wildcards], Any]


def study_at_point(study: Config, wildcards: Wildcards) -> Config:
    """The study with the values of the job's point of the sweep, if it has one."""
    return sweep_of(study).named[wildcards.get("point", "")].study


def dataset_of(study: Config, wildcards: Wildcards) -> DatasetConfig:
    return study_at_point(study, wildcards).datasets[wildcards.dataset]


def subject_of(study: Config, wildcards: Wildcards) -> Subject:
    architecture = architectures_by_slug(study)[wildcards.architecture]
    return Subject(study_at_point(study, wildcards), wildcards.dataset, wildcards.cue_set, architecture)


def seed_of(wildcards: Wildcards) -> int:
    """A probe's repeat is its seed. A job that has neither takes 0."""
    return int(wildcards.get("seed") or wildcards.get("repeat") or 0)


def architectures_by_slug(study: Config) -> dict[str, str]:
    """Users' names may hold anything, so a path has a slug in their place."""
    return {slug(name): name for name in study.architectures}


def cues_by_slug(study: Config) -> dict[str, str]:
    return {slug(cue): cue for dataset in study.datasets.values() for cue in dataset.cue_names}


def one_of(names: Iterable[str]) -> str:
    """A wildcard's constraint. With no names, nothing matches."""
    return "|".join(map(re.escape, names)) or "(?!)"


def datasets_where(study: Config, test: Callable[[DatasetConfig], object]) -> str:
    """The constraint that lets through the data sets which pass a test."""
    return one_of(name for name, dataset in study.datasets.items() if test(dataset))
