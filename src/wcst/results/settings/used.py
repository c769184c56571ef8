"""The settings that some of a study's results depend on, by dotted key."""

from collections.abc import Sequence
from typing import Any

from wcst.config.differences import flattened, shown
from wcst.config.schema import Config
from wcst.engine.provenance.paths import portable
from wcst.experiments.registry import FURTHER, PROBES, sections_read_by

_OF_EVERY_EXPERIMENT = ("image_size", "precision", "most_steps", "split")
_ONLY_IN_PREFERENCE_RUNS = {"augment", "loss", "frozen", "schedule", "warmup_epochs", "preference_epochs"}
_NOT_SETTINGS = {"extends", "files", "weights", "title"}


def used_settings(study: Config, datasets: Sequence[str], experiments: Sequence[str]) -> dict[str, Any]:
    content = portable(study)
    sections = [*(_OF_EVERY_EXPERIMENT if experiments else ()), *sections_read_by(experiments)]
    if {"preference", "solution"} & set(sections):  # Only these train what a control can repair.
        sections.append("controls")
    if _shows_all_runs(experiments):
        sections.insert(0, "seeds")
    used = {name: content[name] for name in sections if name in content}
    used["datasets"] = {
        name: content["datasets"][name] | {"cue_sets": _cue_sets(study, name, experiments)}
        for name in datasets
    }
    if not experiments:
        for dataset in used["datasets"].values():
            del dataset["test_per_cell"]
    used["architectures"] = _architectures(study, experiments)
    return flattened(used)


def swept_over(values: list[Any]) -> str:
    return f"swept over {shown(values)}"


def _shows_all_runs(experiments: Sequence[str]) -> bool:
    return "preference" in experiments or "pairing" in experiments


def _cue_sets(study: Config, dataset: str, experiments: Sequence[str]) -> dict[str, Any]:
    chosen = {study.probes.cue_set for name in experiments if name in PROBES}
    chosen |= {study.further.cue_set for name in experiments if name in FURTHER}
    sets = study.datasets[dataset].sets.items()
    return {name: each.settings for name, each in sets if name in chosen or _shows_all_runs(experiments)}


def _architectures(study: Config, experiments: Sequence[str]) -> dict[str, Any]:
    in_preference_runs = list(study.run.architectures) if _shows_all_runs(experiments) else []
    in_preference_runs += [study.further.architecture for name in experiments if name in FURTHER]
    probed = [study.probes.architecture for name in experiments if name in PROBES]
    found = {}
    for name in dict.fromkeys([*in_preference_runs, *probed]):
        architecture = study.architectures[name]
        if name in in_preference_runs:
            found[name] = architecture.model_dump(exclude=_NOT_SETTINGS)
        else:
            found[name] = architecture.model_dump(exclude=_NOT_SETTINGS | _ONLY_IN_PREFERENCE_RUNS)
            found[name] |= architecture.optimizing
    return found
