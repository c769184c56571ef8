"""The params of a rule that runs a model, as `Workbench` reads them."""

from functools import partial
from typing import Any

from wcst.config.schema import Config
from wcst.data.users_code import module_of, name_of
from wcst.engine.rules.data_params import own_painters
from wcst.engine.rules.params import section
from wcst.engine.rules.wildcards import ByJob, Wildcards, seed_of, study_at_point, subject_of
from wcst.engine.staleness.params import Setting, Source
from wcst.networks.loading.names import modules_behind


def model_params(study: Config) -> dict[str, Any]:
    """For a rule that builds a model, and does not train it."""
    return {
        "seed": seed_of,
        "image_size": study.image_size,
        "architecture": partial(_architecture, study),
        "frozen": partial(_frozen, study),
        "painters": own_painters(study),
    }


def training_params(study: Config) -> dict[str, Any]:
    """For one that trains it with the architecture's optimiser, for epochs of its own."""
    return model_params(study) | {
        "optimizer": partial(_optimizer, study),
        "precision": lambda wildcards: study_at_point(study, wildcards).precision,
        "most_steps": lambda wildcards: study_at_point(study, wildcards).most_steps,
    }


def preference_training_params(study: Config, part: Any = None) -> dict[str, Any]:
    """For one that trains as the preference test does, and reads that `part` of its section."""
    return training_params(study) | {
        "optimizer": partial(_optimizer_with_schedule, study),
        "preference": partial(_preference, study, part),
    }


def given_weights(study: Config) -> ByJob:
    """Those of a model that came trained, unless its function loads them itself."""

    def source(wildcards: Wildcards) -> Source | None:
        subject = subject_of(study, wildcards)
        path = subject.architecture.weights
        return Source(f"architectures.{subject.name}.weights", path) if path else None

    return source


def narrowed_options(study: Config, widths: list[int]) -> ByJob:
    """The options that build the job's architecture at each of these widths."""
    return lambda wildcards: [subject_of(study, wildcards).narrowed(width) for width in widths]


def _architecture(study: Config, wildcards: Wildcards) -> Setting:
    subject = subject_of(study, wildcards)
    architecture, key = subject.architecture, f"architectures.{subject.name}"
    files = tuple(Source(f"{key}.files.{place}", path) for place, path in enumerate(architecture.files))
    value = architecture.design.as_settings()
    return Setting(value, key, code=tuple(modules_behind(architecture.model)), files=files)


def _frozen(study: Config, wildcards: Wildcards) -> Setting | None:
    subject = subject_of(study, wildcards)
    return Setting(True, f"architectures.{subject.name}.frozen") if subject.architecture.frozen else None


def _optimizer(study: Config, wildcards: Wildcards) -> Setting:
    subject = subject_of(study, wildcards)
    return Setting(subject.architecture.optimizing, f"architectures.{subject.name}")


def _optimizer_with_schedule(study: Config, wildcards: Wildcards) -> Setting:
    """Only a run as long as the preference test's follows the architecture's schedule and functions."""
    subject = subject_of(study, wildcards)
    architecture = subject.architecture
    modules = tuple(
        sorted({module_of(name_of(function)) for function in architecture.own_functions.values()})
    )
    return Setting(architecture.preference_training, f"architectures.{subject.name}", code=modules)


def _preference(study: Config, part: Any, wildcards: Wildcards) -> Setting:
    """An architecture may have a number of epochs of its own."""
    subject = subject_of(study, wildcards)
    value = section(subject.study, "preference", part) | {"epochs": subject.epochs}
    if subject.architecture.preference_epochs:
        return Setting(value, inner_keys={"epochs": f"architectures.{subject.name}.preference_epochs"})
    return Setting(value)
