"""The files that many rules read."""

from pathlib import Path

from wcst.config.schema import Config
from wcst.config.sweep import sweep_of
from wcst.engine.rules.wildcards import ByJob, Wildcards
from wcst.home import Home

ENVIRONMENT = str(Home.installed().folder / "envs/wcst.yaml")
SUBJECT = Path("{dataset}/{cue_set}/{architecture}")
"""The part of a path that says which model on which split."""


def dataset_files(study: Config) -> dict[str, Path]:
    folder = study.folder / "data/{dataset}"
    return {"images": folder / "images.h5", "cues": folder / "cues.csv"}


def split_files(study: Config) -> dict[str, Path]:
    """What a job needs in order to load a split's pictures."""
    return _with_images(study, study.folder / "splits/{dataset}/{cue_set}")


def solutions_split_files(study: Config) -> dict[str, Path]:
    """The same for the split with a larger `full` part, on which solutions train."""
    return _with_images(study, study.folder / "solutions/{dataset}/{cue_set}/split")


def split_files_at_point(study: Config) -> dict[str, Path | ByJob]:
    """The same for a run at a point of the sweep, whose split the study or another point may have too."""
    sweep = sweep_of(study)

    def stem(wildcards: Wildcards) -> Path:
        name = sweep.name(sweep.named[wildcards.point], wildcards.dataset, wildcards.cue_set)
        return study.folder / "splits" / wildcards.dataset / wildcards.cue_set / name

    return {
        "images": dataset_files(study)["images"],
        "split": lambda wildcards: f"{stem(wildcards)}.csv",
        "classes": lambda wildcards: f"{stem(wildcards)}.json",
    }


def _with_images(study: Config, stem: Path) -> dict[str, Path]:
    images = dataset_files(study)["images"]
    return {"images": images, "split": Path(f"{stem}.csv"), "classes": Path(f"{stem}.json")}
