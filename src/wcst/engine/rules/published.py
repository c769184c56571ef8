"""The files that a study fetches from its models' publishers, and the params of the rule that does so."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from wcst.config.schema import Config
from wcst.config.subject import slug
from wcst.config.sweep import sweep_of
from wcst.engine.provenance.records import read_record
from wcst.engine.rules.wildcards import ByJob, Wildcards, subject_of
from wcst.engine.staleness.params import Handling, Setting, Source
from wcst.files import digest
from wcst.networks.loading.design import Design


def published_models(study: Config) -> dict[str, tuple[str, Design]]:
    """By the name of its file, each model that has to be fetched, after the config key that first names it.

    Architectures that differ only in how they train share one file.
    """
    sweep = sweep_of(study)
    found: dict[str, tuple[str, Design]] = {}
    for point in (sweep.own, *sweep.points):
        for name, architecture in point.study.architectures.items():
            design = replace(architecture.design, keeps_head=False)
            if design.has_published_files:
                found.setdefault(_file_name(design), (f"architectures.{name}", design))
    return found


def published_file(study: Config) -> ByJob:
    """The input of a job that builds a model. There is none for a model that code alone describes."""

    def files(wildcards: Wildcards) -> list[Path]:
        if not wildcards.get("architecture"):
            return []
        design = subject_of(study, wildcards).architecture.design
        return [_path(study, _file_name(design))] if design.has_published_files else []

    return files


def publishing_params(study: Config) -> dict[str, Any]:
    models = published_models(study)

    def model(wildcards: Wildcards) -> Setting:
        key, design = models[wildcards.model]
        return Setting(design.as_settings(), key)

    def folder(wildcards: Wildcards) -> Source | None:
        key, design = models[wildcards.model]
        return Source(f"{key}.model", design.name) if design.is_a_folder else None

    def commit_in_use(wildcards: Wildcards) -> Setting:
        record = read_record(_path(study, wildcards.model))
        return Setting(record.get("hub") if record else None, counts=False)

    # What the hub holds is not known beforehand, so the store cannot answer for it.
    handling = Handling(reusable=False, before_models=True)
    return {"model": model, "folder": folder, "hub": commit_in_use, "handling": handling}


def _file_name(design: Design) -> str:
    settings = replace(design, keeps_head=False).as_settings()
    readable = slug(Path(design.name).name).rpartition("-")[0] or slug(Path(design.name).name)
    return f"{readable}-{digest(settings)[:8]}"


def _path(study: Config, file_name: str) -> Path:
    return study.folder / "published" / f"{file_name}.safetensors"
