"""The schema of the whole config. The values, and what they mean, are in config.yaml.

An experiment's keys are declared in its folder, in `settings.py`.
"""

import os
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, field_serializer, model_validator

from wcst.config.architectures import Architecture, check_model_name
from wcst.config.base import Distinct, Name, Section, Sorted, distinct, require_known
from wcst.config.datasets import DatasetConfig
from wcst.config.experiments import ExperimentSections
from wcst.config.variants import inherited, unlike_their_model
from wcst.data.users_code import with_arguments
from wcst.errors import KeyProblem
from wcst.experiments.keys import (
    Count,
    Few,
    NotNegative,
    Positive,
    Seed,
)
from wcst.experiments.registry import EXPERIMENTS, FURTHER, PROBES, settings_class
from wcst.figures.titles import architecture_title
from wcst.networks.cards import usable_cards


class Run(Section):
    datasets: Distinct[str]
    architectures: Distinct[str]
    experiments: Distinct[str]


class SplitConfig(Section):
    seed: Seed
    train_share: Annotated[float, Field(gt=0, lt=1)]
    diagonal_size: Count
    full_size: Count
    min_per_cell: Count
    vary: Annotated[list[Literal["pictures", "pairing"]], AfterValidator(distinct), AfterValidator(sorted)]


class Controls(Section):
    doublings: Annotated[int, Field(ge=0, le=6)]
    training_error: Annotated[float, Field(gt=0, lt=1)]


class Subject(Section):
    architecture: str
    cue_set: str


class Probes(Subject):
    repeats: Few
    statistics: Literal["batch", "frozen"]


class Further(Subject):
    seeds: Sorted[Seed]


class StyleConfig(Section):
    width: Annotated[float, Field(ge=2, le=40)] | None = None
    font_size: Annotated[float, Field(ge=4, le=40)] | None = None
    dpi: Annotated[int, Field(ge=30, le=1200)] | None = None
    footnote: bool | None = None


class Report(Section):
    faces: bool


class Compute(Section):
    device: Literal["auto", "cpu", "cuda"]
    threads: Few
    graphs: bool
    fork: bool
    checkpoint_seconds: NotNegative
    downloads: Annotated[str, AfterValidator(os.path.expanduser)]
    store: Annotated[str, AfterValidator(os.path.expanduser)]

    @property
    def uses_local_gpu(self) -> bool:
        return self.device != "cpu" and bool(usable_cards())


class Cluster(Section):
    account: str | None
    partition: str | None
    cpu_partition: str | None
    qos: str | None
    constraint: str | None
    gres: str | None
    max_minutes: Count | None
    gpu_type: str | None
    gpus: Annotated[int, Field(ge=0, le=1)]
    jobs_per_gpu: Few
    gpu_memory_gb: Positive
    images_per_second: Positive | None


def _swept(given: Any) -> Any:
    """null removes the sweep, or one key of it, that an earlier file has."""
    if not isinstance(given, dict):
        return {} if given is None else given
    for key, values in given.items():
        if isinstance(values, dict):
            raise KeyProblem(key, "write each key whole, with dots, as in `preference.epochs: [5, 10]`.")
    return {key: values for key, values in given.items() if values is not None}


class _General(Section):
    """The keys that belong to no one experiment."""

    name: Name
    seeds: Sorted[Seed]
    image_size: Annotated[int, Field(ge=8, le=1024)]
    precision: Literal["auto", "bfloat16", "float32"]
    most_steps: Count | None
    run: Run
    datasets: dict[Name, DatasetConfig]
    split: SplitConfig
    controls: Controls
    architectures: dict[str, Architecture]
    sweep: Annotated[dict[str, Distinct[Any]], BeforeValidator(_swept)] = Field(default_factory=dict)
    probes: Probes
    further: Further
    style: StyleConfig
    figures: dict[str, StyleConfig]
    report: Report
    compute: Compute
    cluster: Cluster


class Config(ExperimentSections, _General):
    _given_architectures: dict[str, Any]
    _warnings_about_files: tuple[str, ...] = ()

    @property
    def folder(self) -> Path:
        return Path("results", self.name)

    @property
    def solutions_full_size(self) -> int:
        return self.solution.full_size or 10 * self.split.full_size

    @property
    def preference_doublings(self) -> int:
        """A sweep of the epochs gets no repairs, which would give its points other epochs than they name."""
        inner = (
            f"{key}.{name}"
            for key, values in self.sweep.items()
            for value in values
            if isinstance(value, dict)
            for name in value
        )
        sweeps_epochs = any(
            key.endswith(("preference.epochs", ".preference_epochs")) for key in (*self.sweep, *inner)
        )
        return 0 if sweeps_epochs else self.controls.doublings

    @property
    def architecture_titles(self) -> dict[str, str]:
        return {
            name: title for name in self.architectures_in_use if (title := self.architectures[name].title)
        }

    def runs(self, *experiments: str) -> bool:
        return any(experiment in self.run.experiments for experiment in experiments)

    def section(self, name: str, *keys: str) -> dict[str, Any]:
        """A section's values, or just those of some of its keys."""
        found = self.settings_of(name)
        values = found.model_dump() if isinstance(found, Section) else asdict(found)
        return {key: value for key, value in values.items() if key in keys or not keys}

    def settings_of(self, section: str) -> Any:
        """An experiment without keys has no section, and gets its empty dataclass."""
        return getattr(self, section, None) or settings_class(section)()

    @property
    def architectures_in_use(self) -> list[str]:
        names = list(self.run.architectures)
        if self.runs(*PROBES):
            names.append(self.probes.architecture)
        if self.runs(*FURTHER):
            names.append(self.further.architecture)
        return list(dict.fromkeys(names))

    @property
    def has_unreliable_cues(self) -> bool:
        return any(
            each.unreliable for name in self.run.datasets for each in self.datasets[name].sets.values()
        )

    @property
    def warnings(self) -> list[str]:
        """What is allowed, and probably not meant."""
        names = [] if self.audit.model else self.architectures_in_use
        found = [
            *self._warnings_about_files,
            *unlike_their_model(self.architectures, self._given_architectures, names),
        ]
        if (
            names
            and self.runs(*PROBES)
            and (own := self.architectures[self.probes.architecture].own_functions)
        ):
            found.append(
                f"architectures.{self.probes.architecture} has its own {', '.join(own)}, which "
                f"{', '.join(filter(self.runs, PROBES))} do not use: they study the plain loss, with a "
                "built-in optimiser."
            )
        return found

    @field_serializer("architectures", mode="wrap")
    def _as_given(self, architectures: Any, dump: Callable[[Any], Any]) -> dict[str, Any]:
        """One that extends another keeps just its own keys, so that it follows its parent through a sweep."""
        return {
            name: dict(self._given_architectures[name]) if keys.get("extends") else keys
            for name, keys in dump(architectures).items()
        }

    @model_validator(mode="after")
    def _consistent(self) -> "Config":
        for experiment in self.run.experiments:
            require_known("run.experiments", "experiment", experiment, EXPERIMENTS)
        for dataset in self.run.datasets:
            require_known("run.datasets", "data set", dataset, self.datasets)
        for name in self.run.architectures:
            self._check_architecture("run.architectures", name)
            if not self.sweep:  # Each point of a sweep is checked as a study of its own.
                self._check_group_dro(name)
        if self.runs(*PROBES):
            self._check_subject("probes", self.probes)
        for dataset in self.settings_of("complexity").datasets:
            require_known("complexity.datasets", "data set", dataset, self.datasets)
        if self.runs(*FURTHER):
            self._check_subject("further", self.further)
        titles = self.architecture_titles
        shown = [architecture_title(name, titles) for name in self.architectures_in_use]
        for name, title in titles.items():
            if shown.count(title) > 1:
                raise KeyProblem(
                    f"architectures.{name}.title", f"another is called {title!r} too. Rename one."
                )
        return self

    @model_validator(mode="wrap")
    @classmethod
    def _extended(cls, content: Any, check: Callable[[Any], "Config"]) -> "Config":
        if not isinstance(content, dict) or not isinstance(content.get("architectures"), dict):
            return check(content)
        given = {str(name): keys for name, keys in content["architectures"].items()}
        study = check(content | {"architectures": {name: inherited(given, name) for name in given}})
        study._given_architectures = given
        return study

    def _check_architecture(self, key: str, name: str) -> None:
        if name not in self.architectures:
            check_model_name(key, "architecture", name, self.architectures)
            self.architectures[name] = Architecture(model=name)
        architecture = self.architectures[name]
        if architecture.model == "vit" and self.image_size % (patch := architecture.options["patch"]):
            raise KeyProblem("image_size", f"{self.image_size} is no multiple of {name}'s patch, {patch}.")
        if architecture.warmup_epochs >= (epochs := architecture.preference_epochs or self.preference.epochs):
            raise KeyProblem(
                f"architectures.{name}.warmup_epochs",
                f"the warm-up must end before the last of its {epochs} epochs does. Lower it.",
            )

    def _check_group_dro(self, name: str) -> None:
        function, arguments = with_arguments(self.architectures[name].loss)
        if function != "wcst.networks.recipes:GroupDRO":
            return
        key, cue = f"architectures.{name}.loss.cue", arguments.get("cue")
        if cue is None:
            raise KeyProblem(
                key, "GroupDRO needs the cue that makes its groups with the label. Name it here."
            )
        for dataset in self.run.datasets:
            for set_name, cue_set in self.datasets[dataset].sets.items():
                require_known(key, f"cue in {dataset}'s set {set_name!r} named", str(cue), cue_set.cues)
                if cue not in cue_set.unreliable:
                    raise KeyProblem(
                        key,
                        f"{cue} gives the label in every training image, so GroupDRO has no group in which "
                        f"it misleads. Lower its predictivity in datasets.{dataset}.cue_sets.{set_name}.",
                    )

    def _check_subject(self, key: str, subject: Subject) -> None:
        self._check_architecture(f"{key}.architecture", subject.architecture)
        if self.architectures[subject.architecture].trained:
            raise KeyProblem(f"{key}.architecture", "these experiments train, so name an untrained model.")
        for name in self.run.datasets:
            dataset = self.datasets[name]
            require_known(f"{key}.cue_set", f"cue set of {name}", subject.cue_set, dataset.sets)
            if key == "probes" and dataset.sets[subject.cue_set].unreliable:
                raise KeyProblem(
                    f"datasets.{name}.cue_sets.{subject.cue_set}.predictivity",
                    f"{', '.join(filter(self.runs, PROBES))} can only study cues that all give the label. "
                    "Leave that out of run.experiments, name another set as probes.cue_set, or put the "
                    "predictivity under `sweep`.",
                )
            named = {"path": dataset.path or []} if key == "probes" and self.runs("path") else {}
            if key == "further" and self.runs("counterexamples") and dataset.aim:
                named = {"target": [dataset.aim]}
            for setting, cues in named.items():
                for cue in cues:
                    members = dataset.sets[subject.cue_set].cues
                    what = f"cue in the set {subject.cue_set!r} named"
                    require_known(f"datasets.{name}.{setting}", what, cue, members)
