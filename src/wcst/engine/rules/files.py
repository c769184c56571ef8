"""The files that many rules read."""

from collections.abc import Callable
from pathlib import Path

from wcst.config.schema import Config
from wcst.config.sweep import sweep_of
from wcst.engine.rules.published import published_file
from wcst.engine.rules.wildcards import ByJob, Wildcards, seed_of
from wcst.home import Home

ENVIRONMENT = str(Home.installed().folder / "envs/wcst.yaml")
SUBJECT = Path("{dataset}/{cue_set}/{architecture}")
"""The part of a path that says which model on which split."""


def dataset_files(study: Config) -> dict[str, Path]:
    folder = study.folder / "data/{dataset}"
    return {"images": folder / "images.h5", "cues": folder / "cues.csv"}


def split_files(study: Config) -> dict[str, Path | ByJob]:
    """What a job needs in order to load the split of its seed or repeat, at its point of the sweep."""

    def stem(wildcards: Wildcards) -> Path:
        sweep = sweep_of(study)
        point = sweep.named[wildcards.get("point", "")]
        # The study or another point may have the same split, which then goes by that name.
        name = sweep.name(point, wildcards.dataset, wildcards.cue_set) if point is not sweep.own else ""
        folder = study.folder / "splits" / wildcards.dataset / wildcards.cue_set / name
        return folder / f"seed{seed_of(wildcards)}" if _has_own_split(point.study, wildcards) else folder

    return _split_files(study, stem)


def solutions_split_files(study: Config) -> dict[str, Path | ByJob]:
    """The same for the split with a larger `full` part, on which solutions train."""

    def stem(wildcards: Wildcards) -> Path:
        name = f"seed{seed_of(wildcards)}" if _has_own_split(study, wildcards) else "split"
        return study.folder / "solutions" / wildcards.dataset / wildcards.cue_set / name

    return _split_files(study, stem)


def _has_own_split(study: Config, wildcards: Wildcards) -> bool:
    return bool(study.split.vary) and seed_of(wildcards) != 0


def _split_files(study: Config, stem: Callable[[Wildcards], Path]) -> dict[str, Path | ByJob]:
    """A job that builds a pretrained model on the split gets that model's `published` weights too."""
    return {
        "images": dataset_files(study)["images"],
        "split": lambda wildcards: f"{stem(wildcards)}.csv",
        "classes": lambda wildcards: f"{stem(wildcards)}.json",
        "published": published_file(study),
    }
