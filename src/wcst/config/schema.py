"""The schema of the whole config. The values, and what they mean, are in config.yaml."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from wcst.config.architectures import FUNCTION, Architecture, torchvision_names
from wcst.config.audit import AuditSection
from wcst.config.base import (
    Count,
    Distinct,
    Epochs,
    Few,
    KeyProblem,
    Name,
    NotNegative,
    Points,
    Positive,
    Real,
    Section,
    Seed,
    Several,
    Share,
    Sorted,
    Whole,
    Width,
    require_known,
)
from wcst.config.datasets import DatasetConfig

PROBES = ("surface", "curvature", "basin", "path", "complexity")
FURTHER = ("counterexamples", "decodability", "pairing", "leak")
EXPERIMENTS = ("preference", *PROBES, "balance", *FURTHER)


class Run(Section):
    datasets: Distinct[str]
    architectures: Distinct[str]
    experiments: Distinct[str]


class SplitConfig(Section):
    seed: Seed
    train_share: Annotated[Real, Field(gt=0, lt=1)]
    diagonal_size: Count
    full_size: Count
    min_per_cell: Count


class Schedule(Section):
    epochs: Epochs
    batch_size: Several


class Preference(Schedule):
    curve_points: Points
    curve_pictures: Count | None


class Solving(Schedule):
    error: Share


class Solution(Solving):
    full_size: Count | None
    learning_rate: Positive | None
    until: Literal["last_epoch", "solved"]
    own_seeds: bool


class Subject(Section):
    architecture: str
    cue_set: str


class Probes(Subject):
    repeats: Few
    statistics: Literal["batch", "frozen"]


class Further(Subject):
    seeds: Sorted[Seed]


class Surface(Section):
    points: Annotated[Whole, Field(ge=3, le=1001)]
    span: Positive
    pictures: Count | None
    shards: Few
    every_repeat: bool
    flat_within: Positive
    directions: Few

    @model_validator(mode="after")
    def _has_a_centre(self) -> "Surface":
        if self.points % 2 == 0:
            raise KeyProblem("points", "an odd number is needed, so that the solution is on the grid.")
        return self


class Curvature(Section):
    smallest: Positive
    largest: Positive
    radii: Points
    pairs: Points
    hessian_probes: Points
    pictures: Count | None
    shards: Few
    sample: Several | None


class Basin(Solving):
    largest: Positive
    radii: Points
    shards: Few
    crowding: Annotated[Real, Field(ge=1, le=4)]
    on_entry: bool
    check_every: Count


class PathConfig(Schedule):
    points: Points
    plane_points: Points
    shards: Few
    pictures: Several | None
    statistics_pictures: Several | None
    every_repeat: bool
    control: Literal["preferred", "averted"]


class Complexity(Solving):
    widths: Sorted[Width]
    patience: Epochs | None


class Balance(Section):
    pictures: Annotated[Whole, Field(ge=20)]


class Counterexamples(Section):
    shares: Sorted[Share]


class Pairing(Section):
    most: Few


class Leak(Section):
    share: Annotated[Real, Field(gt=0, le=1)] | None


class StyleConfig(Section):
    width: Annotated[Real, Field(ge=2, le=40)] | None = None
    font_size: Annotated[Real, Field(ge=4, le=40)] | None = None
    dpi: Annotated[Whole, Field(ge=30, le=1200)] | None = None
    footnote: bool | None = None


class Report(Section):
    faces: bool


class Compute(Section):
    device: Literal["auto", "cpu", "cuda"]
    threads: Few
    checkpoint_seconds: NotNegative
    downloads: Annotated[str, AfterValidator(os.path.expanduser)]
    store: Annotated[str, AfterValidator(os.path.expanduser)]

    @property
    def uses_local_gpu(self) -> bool:
        """Told without importing torch."""
        return self.device != "cpu" and Path("/dev/nvidiactl").exists()


class Cluster(Section):
    account: str | None
    partition: str | None
    cpu_partition: str | None
    qos: str | None
    constraint: str | None
    gres: str | None
    max_minutes: Count | None
    gpu_type: str | None
    gpus: Annotated[Whole, Field(ge=0, le=1)]
    jobs_per_gpu: Few
    gpu_memory_gb: Positive
    images_per_second: Positive | None


class Config(Section):
    name: Name
    seeds: Sorted[Seed]
    image_size: Annotated[Whole, Field(ge=8, le=1024)]
    precision: Literal["auto", "bfloat16", "float32"]
    run: Run
    datasets: dict[Name, DatasetConfig]
    split: SplitConfig
    architectures: dict[str, Architecture]
    preference: Preference
    probes: Probes
    solution: Solution
    surface: Surface
    curvature: Curvature
    basin: Basin
    path: PathConfig
    complexity: Complexity
    balance: Balance
    further: Further
    counterexamples: Counterexamples
    pairing: Pairing
    leak: Leak
    audit: AuditSection
    style: StyleConfig
    figures: dict[str, StyleConfig]
    report: Report
    compute: Compute
    cluster: Cluster

    @property
    def folder(self) -> Path:
        return Path("results", self.name)

    @property
    def solutions_full_size(self) -> int:
        return self.solution.full_size or 10 * self.split.full_size

    def runs(self, *experiments: str) -> bool:
        return any(experiment in self.run.experiments for experiment in experiments)

    def section(self, name: str, *keys: str) -> dict[str, Any]:
        """A section's values, or just those of some of its keys."""
        return getattr(self, name).model_dump(include=set(keys) or None)

    @model_validator(mode="after")
    def _consistent(self) -> "Config":
        for experiment in self.run.experiments:
            require_known("run.experiments", "experiment", experiment, EXPERIMENTS)
        for dataset in self.run.datasets:
            require_known("run.datasets", "data set", dataset, self.datasets)
        for name in self.run.architectures:
            self._check_architecture("run.architectures", name)
        if self.runs(*PROBES):
            self._check_subject("probes", self.probes)
        if self.runs(*FURTHER):
            self._check_subject("further", self.further)
        return self

    def _check_architecture(self, key: str, name: str) -> None:
        if name not in self.architectures:
            if not FUNCTION.fullmatch(name):
                require_known(key, "architecture", name, [*self.architectures, *torchvision_names()])
            self.architectures[name] = Architecture(model=name)
        architecture = self.architectures[name]
        if architecture.model == "vit" and self.image_size % (patch := architecture.options["patch"]):
            raise KeyProblem("image_size", f"{self.image_size} is no multiple of {name}'s patch, {patch}.")

    def _check_subject(self, key: str, subject: Subject) -> None:
        self._check_architecture(f"{key}.architecture", subject.architecture)
        if self.architectures[subject.architecture].trained:
            raise KeyProblem(f"{key}.architecture", "these experiments train, so name an untrained model.")
        for name in self.run.datasets:
            dataset = self.datasets[name]
            require_known(f"{key}.cue_set", f"cue set of {name}", subject.cue_set, dataset.sets)
            named = {"path": dataset.path or []} if key == "probes" and self.runs("path") else {}
            if key == "further" and self.runs("counterexamples") and dataset.aim:
                named = {"target": [dataset.aim]}
            for setting, cues in named.items():
                for cue in cues:
                    members = dataset.sets[subject.cue_set].cues
                    require_known(f"datasets.{name}.{setting}", f"cue of {subject.cue_set!r}", cue, members)
