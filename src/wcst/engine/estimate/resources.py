"""What a job asks a scheduler for."""

import math

from wcst.config.schema import Config
from wcst.networks.cards import usable_cards

GPU_PROCESSES = 4
"""So many jobs share each of this machine's GPUs, unless --resources gpu_processes=N gives the total."""
# Cautious guesses at 64×64, not measurements: a job that runs out resumes with twice the time.
_GPU_IMAGES_A_SECOND, _CPU_IMAGES_A_SECOND = 4000, 20
_START_MINUTES, _DATA_MINUTES = 3, 15
_GROUP_MINUTES, _LARGEST_GROUP = 90, 21
# Megabytes, guessed too: CUDA's libraries and context on either side, and a batch without gradients.
_CUDA_ON_THE_HOST, CUDA_ON_THE_GPU, _SCORING = 3000, 1000, 1500


def uses_cpu(study: Config) -> bool:
    return study.compute.device == "cpu" or not study.cluster.gpus


def minutes(study: Config, trained: float = 0, scored: float = 0) -> int:
    first: float = _DATA_MINUTES
    if trained or scored:
        guess = _CPU_IMAGES_A_SECOND if uses_cpu(study) else _GPU_IMAGES_A_SECOND
        rate = study.cluster.images_per_second or guess * (64 / study.image_size) ** 2
        first = _START_MINUTES + (trained + scored / 4) / rate / 60
    return min(math.ceil(first), study.cluster.max_minutes or 10**6)


def megabytes(study: Config, attempt: int, pictures: int = 0, batch: int = 0) -> int:
    """Of the host's memory. `pictures` are those that a job which runs a model holds."""
    if not pictures:
        return round((2000 + 3 * _picture(study) * study.balance.pictures) * attempt)
    device = 2 * _activations(study, max(batch, 32)) if uses_cpu(study) else _CUDA_ON_THE_HOST
    return round((3000 + 4 * _picture(study) * pictures + device) * attempt)


def gpu_percent(study: Config, attempt: int, pictures: int, batch: int) -> int:
    """Of a GPU's memory. A job that has failed once gets all of it."""
    needed = CUDA_ON_THE_GPU + _picture(study) * pictures + max(_activations(study, batch), _SCORING)
    return 100 if attempt > 1 else min(math.ceil(needed / (10 * study.cluster.gpu_memory_gb)), 100)


def at_once_on_local_cards(study: Config) -> int | None:
    """None if the jobs run on the CPU."""
    return GPU_PROCESSES * len(usable_cards()) if study.compute.uses_local_gpu else None


def at_once_in_a_group(study: Config) -> int:
    return study.cluster.jobs_per_gpu if study.cluster.gpus else 1


def group_size(study: Config, longest_minutes: int) -> int:
    """How many jobs of a rule go into one allocation, so that short ones do not each queue."""
    minutes = min(_GROUP_MINUTES, study.cluster.max_minutes or _GROUP_MINUTES)
    return min(max(1, minutes // longest_minutes), _LARGEST_GROUP)


def _picture(study: Config) -> float:
    return 3 * study.image_size**2 / 1e6


def _activations(study: Config, batch: int) -> float:
    return 1000 * _picture(study) * batch
