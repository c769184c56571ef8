"""For experiments about the most or least preferred cue, where the config leaves that to be measured."""

from collections.abc import Iterable
from functools import partial

from wcst.config.schema import Config
from wcst.engine.rules.job_lists import paths
from wcst.engine.rules.wildcards import ByJob, Wildcards, seed_of, subject_of
from wcst.engine.staleness.params import Setting


def runs_that_choose_the_target(study: Config, accuracies: str) -> ByJob:
    """None if the data set names the cue that counterexamples teach. `accuracies` is `train`'s output."""

    def files(wildcards: Wildcards) -> list[str]:
        if study.datasets[wildcards.dataset].aim:
            return []
        return _runs(study, wildcards, accuracies, study.further.seeds)

    return files


def runs_that_choose_the_ends(study: Config, accuracies: str) -> ByJob:
    """None if the data set names the two ends of its path."""

    def files(wildcards: Wildcards) -> list[str]:
        if study.datasets[wildcards.dataset].path:
            return []
        return _runs(study, wildcards, accuracies, range(study.probes.repeats))

    return files


def path_ends(study: Config) -> ByJob:
    """The two cues that the data set names for its path, or else all, for the runs to choose from."""
    return partial(_ends, study)


def solutions_at_ends(study: Config, weights: str) -> ByJob:
    """`weights` is `train_solution`'s output."""

    def files(wildcards: Wildcards) -> list[str]:
        job = subject_of(study, wildcards).labels | {"repeat": seed_of(wildcards)}
        return paths(weights, [job | {"cue": cue} for cue in _ends(study, wildcards).value])

    return files


def _ends(study: Config, wildcards: Wildcards) -> Setting:
    cues = study.datasets[wildcards.dataset].path or subject_of(study, wildcards).cues
    return Setting(cues, f"datasets.{wildcards.dataset}.path")


def _runs(study: Config, wildcards: Wildcards, accuracies: str, seeds: Iterable[int]) -> list[str]:
    subject = subject_of(study, wildcards).labels
    return paths(accuracies, [subject | {"seed": seed} for seed in seeds])
