"""The params and inputs of the rules that fetch, prepare and split a data set."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from snakemake.io import ancient

from wcst.config.datasets import DatasetConfig
from wcst.config.schema import Config
from wcst.engine.rules.wildcards import ByJob, Wildcards, dataset_of, study_at_point
from wcst.engine.staleness.params import Setting, Source

_SPLIT_KEYS = ("seed", "train_share", "diagonal_size", "full_size")


def dataset_key(study: Config, key: str, value: Callable[[DatasetConfig], Any] | None = None) -> ByJob:
    """A key of the job's data set. With `value`, what that makes of the data set, told under that key."""

    def setting(wildcards: Wildcards) -> Setting:
        dataset, section = dataset_of(study, wildcards), f"datasets.{wildcards.dataset}"
        found = value(dataset) if value else getattr(dataset, key)
        return Setting(found, f"{section}.{key}" if key else section)

    return setting


def source(study: Config) -> ByJob:
    return partial(_source, study)


def downloaded_source(study: Config) -> ByJob:
    """It is `ancient`, since a source counts by its checksum, wherever it comes from."""

    def files(wildcards: Wildcards) -> list[Any]:
        found = _source(study, wildcards)
        return [ancient(found.path)] if found.url else []

    return files


def listed_pictures(study: Config) -> ByJob:
    """The folder of a user's pictures, in which just those count that the table lists."""

    def pictures(wildcards: Wildcards) -> Source:
        dataset = study.datasets[wildcards.dataset]
        table = (_source(study, wildcards).path, dataset.layout)
        return Source(f"datasets.{wildcards.dataset}.images", str(dataset.images), listed_in=table)

    return pictures


def downloads(study: Config) -> dict[str, str]:
    """The data set behind each file that may have to be downloaded."""
    return {
        _download_path(study, dataset).name: name
        for name, dataset in study.datasets.items()
        if dataset.source == "download"
    }


def way_out_of_download(study: Config, name: str) -> str:
    if study.datasets[name].kind == "dsprites":
        return f"Set datasets.{name}.source to `rendered`, or to the path of a local copy."
    demo = "With no data at all, `wcst run demo` uses `rendered` dSprites."
    return f"Set datasets.{name}.source to the path of a local copy. {demo}"


def splitting_params(study: Config) -> dict[str, Any]:
    """All that sorts a data set into cells and pools, as `load_cells` reads it."""
    return {
        "split": lambda wildcards: study_at_point(study, wildcards).section("split", *_SPLIT_KEYS),
        "cue_set": partial(_cue_set, study),
        "cues": partial(_cue_rules, study),
        "test_per_cell": dataset_key(study, "test_per_cell"),
    }


def own_painters(study: Config) -> ByJob:
    """For a job that loads pictures: an edit to a user's painter changes them, and not the split's files."""

    def setting(wildcards: Wildcards) -> Setting | None:
        modules = dataset_of(study, wildcards).painters_modules
        return Setting(list(modules), f"datasets.{wildcards.dataset}.cues", code=modules) if modules else None

    return setting


def replicate(study: Config) -> ByJob:
    """What else the split of a seed other than 0 depends on."""

    def setting(wildcards: Wildcards) -> Setting:
        value = {
            "seed": int(wildcards.seed),
            "vary": study_at_point(study, wildcards).split.vary,
            "label": dataset_of(study, wildcards).label,
        }
        return Setting(
            value, inner_keys={"vary": "split.vary", "label": f"datasets.{wildcards.dataset}.label"}
        )

    return setting


def solutions_split_sizes(study: Config) -> Setting:
    """The same `diagonal` and `test`, with a `full` large enough to generalise from."""
    sizes = study.section("split", *_SPLIT_KEYS) | {"full_size": study.solutions_full_size}
    return Setting(sizes, inner_keys={"full_size": "solution.full_size"})


def least_per_cell(study: Config) -> ByJob:
    """It can refuse a split, and never changes one."""
    return lambda wildcards: Setting(study_at_point(study, wildcards).split.min_per_cell, counts=False)


def outside_cues(study: Config) -> ByJob:
    """Of a cue outside the set, it matters only whether it is ordered, for how its residue is told."""

    def setting(wildcards: Wildcards) -> Setting:
        dataset = dataset_of(study, wildcards)
        inside = dataset.sets[wildcards.cue_set].cues
        rules = dataset.rules([cue for cue in dataset.cue_names if cue not in inside])
        ordered = {cue: {"ordered": bool(rule["edges"]) or rule["ordered"]} for cue, rule in rules.items()}
        return Setting(ordered, f"datasets.{wildcards.dataset}.cues")

    return setting


def _source(study: Config, wildcards: Wildcards) -> Source:
    dataset, key = study.datasets[wildcards.dataset], f"datasets.{wildcards.dataset}.source"
    if dataset.source == "download" and dataset.download:
        path = str(_download_path(study, dataset))
        return Source(key, path, dataset.download.sha256, dataset.download.url)
    return Source(key, dataset.source, dataset.sha256)


def _download_path(study: Config, dataset: DatasetConfig) -> Path:
    """Named by its checksum, so that studies which share a source share its file."""
    assert dataset.download
    suffix = "".join(Path(urlsplit(dataset.download.url).path).suffixes[-2:])
    return Path(study.compute.downloads, f"{dataset.kind}-{dataset.download.sha256[:16]}{suffix}")


def _cue_set(study: Config, wildcards: Wildcards) -> Setting:
    cue_set = dataset_of(study, wildcards).sets[wildcards.cue_set]
    return Setting(cue_set.settings, f"datasets.{wildcards.dataset}.cue_sets.{wildcards.cue_set}")


def _cue_rules(study: Config, wildcards: Wildcards) -> Setting:
    dataset = dataset_of(study, wildcards)
    rules = dataset.rules_for_split(dataset.sets[wildcards.cue_set].cues)
    return Setting(rules, f"datasets.{wildcards.dataset}.cues", code=dataset.painters_modules)
