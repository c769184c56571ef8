"""What a job asks a scheduler for."""

import math

from wcst.config.schema import Config

GPU_PROCESSES = 4
"""At most this many jobs share this machine's GPU, unless --resources gpu_processes=N says otherwise."""
# Cautious guesses at 64×64, not measurements: a job that runs out resumes with twice the time.
_GPU_IMAGES_A_SECOND, _CPU_IMAGES_A_SECOND = 4000, 20
_START_MINUTES, _DATA_MINUTES = 3, 15
_GROUP_MINUTES, _LARGEST_GROUP = 90, 21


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
    """`pictures` are those that a job which runs a model holds."""
    picture = 3 * study.image_size**2 / 1e6
    if not pictures:
        return round((2000 + 3 * picture * study.balance.pictures) * attempt)
    # On a CPU the activations, about a thousand times a picture's bytes, are in the same memory.
    activations = 2000 * picture * max(batch, 32) if uses_cpu(study) else 0
    return round((3000 + 4 * picture * pictures + activations) * attempt)


def group_size(study: Config, longest_minutes: int) -> int:
    """How many jobs of a rule take turns in one allocation, so that short ones do not each queue."""
    minutes = min(_GROUP_MINUTES, study.cluster.max_minutes or _GROUP_MINUTES)
    return min(max(1, minutes // longest_minutes), _LARGEST_GROUP)
