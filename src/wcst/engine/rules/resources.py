"""What a job asks a scheduler for: time, memory and a GPU."""

import inspect
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from snakemake.common import overwrite_function_params

from wcst.config.schema import Config
from wcst.engine.estimate.resources import at_once_in_a_group, gpu_megabytes, gpu_percent, megabytes, minutes
from wcst.engine.rules.wildcards import Wildcards, seed_of, subject_of
from wcst.experiments.workload import Sizes, Workload

Resources = dict[str, Any]


def without_model(study: Config) -> Resources:
    cluster = study.cluster
    return _given(
        {
            "mem_mb": lambda wildcards, attempt: attempt * megabytes(study),
            "runtime": minutes(study),
            "slurm_account": cluster.account,
            "slurm_partition": cluster.cpu_partition or cluster.partition,
            "constraint": None if cluster.cpu_partition else cluster.constraint,
            "qos": cluster.qos,
        }
    )


def with_model(study: Config, section: str, workload: Callable[[Any, Sizes], Workload]) -> Resources:
    """For an experiment's rule. `workload` takes that section of the config, and the job's sizes."""

    def workload_of(wildcards: Wildcards) -> Workload:
        subject = subject_of(study, wildcards)
        sizes = replace(subject.sizes, repeat=seed_of(wildcards))
        found = workload(subject.study.settings_of(section), sizes)
        found = replace(found, side=subject.side, most_steps=subject.study.most_steps)
        return found if found.held else replace(found, held=sizes.diagonal + sizes.full + sizes.test)

    return for_workload(study, workload_of)


def for_workload(study: Config, workload: Callable[[Wildcards], Workload]) -> Resources:
    """For any rule that runs a model."""
    known: dict[tuple[tuple[str, str], ...], Workload] = {}

    def workload_of(wildcards: Wildcards) -> Workload:
        """Each of a job's resources asks for it."""
        if (job := tuple(wildcards.items())) not in known:
            known[job] = workload(wildcards)
        return known[job]

    def at_most(wildcards: Wildcards) -> int:
        """The time limit leaves repairs out: they are rare, and a job that runs out of time resumes."""
        work = workload_of(wildcards)
        epochs = [2**doubling for doubling in range(study.controls.doublings + 1)]
        tries = {None: [1], "onward": epochs[-1:], "afresh": epochs}[work.repairs]
        return round(sum(work.within_steps(times * work.trained) for times in tries))

    def expected(wildcards: Wildcards) -> int:
        work = workload_of(wildcards)
        return round(work.within_steps(work.trained if work.expected is None else work.expected))

    def runtime(wildcards: Wildcards) -> int:
        work = workload_of(wildcards)
        return minutes(study, round(work.within_steps(work.trained)), round(work.scored))

    def share_of_the_gpu(wildcards: Wildcards, attempt: int) -> int:
        return gpu_percent(study, attempt, workload_of(wildcards))

    asked = {
        "trained": at_most,
        "trained_expected": expected,
        "scored": lambda wildcards: round(workload_of(wildcards).scored),
        "mem_mb": lambda wildcards, attempt: attempt * megabytes(study, workload_of(wildcards)),
        "runtime": runtime,
        "gpu_mb": lambda wildcards: gpu_megabytes(study, workload_of(wildcards)),
        # A group runs as many jobs at once as it has turns, and as fit into its GPU's memory.
        "gpu_turn": 1,
        "gpu_percent": share_of_the_gpu if study.cluster.gpus else None,
        "gpu_processes": int(study.compute.device != "cpu"),
    }
    return _given(_where_models_run(study) | asked)


def for_the_doctor(study: Config) -> Resources:
    """One job where the study's models would run, with room for as many as share a GPU."""
    memory = at_once_in_a_group(study) * megabytes(study, Workload())
    return _given(_where_models_run(study) | {"runtime": minutes(study), "mem_mb": memory})


def _where_models_run(study: Config) -> Resources:
    cluster = study.cluster
    asks_by_count = cluster.gpus and not re.search(r"\bgpu\b", cluster.gres or "")
    return without_model(study) | {
        "slurm_partition": cluster.partition or (None if cluster.gpus else cluster.cpu_partition),
        "constraint": cluster.constraint,
        "gres": cluster.gres,
        "gpu": cluster.gpus if asks_by_count else None,
        "gpu_model": cluster.gpu_type if asks_by_count else None,
    }


def _given(resources: Resources) -> Resources:
    for function in filter(callable, resources.values()):
        # Snakemake would work these out three times for each job.
        overwrite_function_params(function, inspect.signature(function).parameters)
    return {name: value for name, value in resources.items() if value}
