"""What a job asks a scheduler for: time, memory and a share of a GPU."""

import math

from wcst.config.schema import Config
from wcst.experiments.workload import Workload
from wcst.networks.cards import usable_cards

GPU_PROCESSES = 4
"""The most jobs on each of this machine's GPUs, unless --resources gpu_processes=N gives the total."""
LARGEST_GROUP = 21
_MINUTES_OF_A_GROUP = 90

# Speeds of training at 64×64. They are cautious guesses: a job that runs out resumes with twice the time.
_GPU_IMAGES_A_SECOND = 4000
_CPU_IMAGES_A_SECOND = 20
_SCORED_FOR_ONE_TRAINED = 4
_MINUTES_TO_START = 3
_MINUTES_WITHOUT_MODEL = 15

# Megabytes, from the rehearsal. A scheduler also counts Snakemake, and the launchers that jobs fork from.
_PROCESS_WITHOUT_MODEL = 2000
_PROCESS_WITH_MODEL = 3000
# These three are guesses.
_CUDA_ON_THE_HOST = 3000
_CUDA_ON_THE_GPU = 1000
_SCORING_ON_THE_GPU = 1500


def uses_cpu(study: Config) -> bool:
    """Whether a cluster's jobs run their models on the CPU."""
    return study.compute.device == "cpu" or not study.cluster.gpus


def minutes(study: Config, trained: float = 0, scored: float = 0) -> int:
    """The time limit of a job that trains on so many images, and scores so many."""
    needed: float = _MINUTES_WITHOUT_MODEL
    if trained or scored:
        guess = _CPU_IMAGES_A_SECOND if uses_cpu(study) else _GPU_IMAGES_A_SECOND
        images_a_second = study.cluster.images_per_second or guess * (64 / study.image_size) ** 2
        needed = _MINUTES_TO_START + (trained + scored / _SCORED_FOR_ONE_TRAINED) / images_a_second / 60
    return _within_limit(study, math.ceil(needed))


def megabytes(study: Config, work: Workload | None = None) -> int:
    """A job's memory on the host. Only one that runs a model has a workload."""
    if work is None:
        return round(_PROCESS_WITHOUT_MODEL + 3 * _image_megabytes(study) * study.balance.pictures)
    on_the_host = _activation_megabytes(study, work) if uses_cpu(study) or work.has_second_derivatives else 0
    cuda = 0 if uses_cpu(study) else _CUDA_ON_THE_HOST
    return round(_PROCESS_WITH_MODEL + 2 * _image_megabytes(study) * (work.held or 0) + on_the_host + cuda)


def gpu_megabytes(study: Config, work: Workload) -> int:
    working = max(_activation_megabytes(study, work), _SCORING_ON_THE_GPU)
    return round(_CUDA_ON_THE_GPU + _image_megabytes(study) * (work.held or 0) + working)


def gpu_percent(study: Config, attempt: int, work: Workload) -> int:
    """A job's share of the memory of a cluster's GPU. One that has failed once gets all of it."""
    share = gpu_megabytes(study, work) / (1000 * study.cluster.gpu_memory_gb)
    return 100 if attempt > 1 else min(math.ceil(100 * share), 100)


def at_once_on_local_cards(study: Config, largest_job_mb: int) -> int | None:
    """How many jobs may run on this machine's GPUs at a time. None if they run on its CPU.

    Jobs are spread evenly, so the card with the least room sets the number for each.
    """
    if not study.compute.uses_local_gpu:
        return None
    free = usable_cards().values()
    fitting = min(free) // max(largest_job_mb, 1)
    return len(free) * min(max(1, fitting), GPU_PROCESSES)


def at_once_in_a_group(study: Config) -> int:
    return study.cluster.jobs_per_gpu if study.cluster.gpus else 1


def group_size(study: Config, longest_minutes: int) -> int:
    """How many jobs of a rule go into one allocation, so that short ones do not each wait in the queue."""
    fitting = _within_limit(study, _MINUTES_OF_A_GROUP) // longest_minutes
    return min(max(1, fitting), LARGEST_GROUP)


def _within_limit(study: Config, wanted_minutes: int) -> int:
    return min(wanted_minutes, study.cluster.max_minutes or wanted_minutes)


def _image_megabytes(study: Config) -> float:
    return 3 * study.image_size**2 / 1e6


def _activation_megabytes(study: Config, work: Workload) -> float:
    """About a thousand times the batch's own bytes, at the size at which the model works."""
    derivatives = 2.5 if work.has_second_derivatives else 1
    return derivatives * 3 * (work.side or study.image_size) ** 2 / 1000 * max(work.batch_size, 32)
