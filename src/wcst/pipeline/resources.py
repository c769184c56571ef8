"""What a job asks a scheduler for."""

import math

from wcst.config.schema import Config
from wcst.plan.job import Job

# Cautious guesses at 64×64, not measurements: a job that runs out resumes with twice the time.
_GPU_IMAGES_A_SECOND, _CPU_IMAGES_A_SECOND = 4000, 20
_START_MINUTES, _DATA_MINUTES = 3, 15


def uses_cpu(config: Config) -> bool:
    return config.compute.device == "cpu" or not config.cluster.gpus


def minutes(job: Job, config: Config, attempt: int) -> int:
    first: float = _DATA_MINUTES
    if job.work:
        guess = _CPU_IMAGES_A_SECOND if uses_cpu(config) else _GPU_IMAGES_A_SECOND
        rate = config.cluster.images_per_second or guess * (64 / config.image_size) ** 2
        first = _START_MINUTES + (job.work["trained"] + job.work["scored"] / 4) / rate / 60
    return math.ceil(first) * 2 ** (attempt - 1)


def megabytes(job: Job, config: Config, attempt: int) -> int:
    picture = 3 * config.image_size**2 / 1e6
    if not job.work:
        return round((2000 + 3 * picture * config.balance.pictures) * attempt)
    # On a CPU the activations, about a thousand times a picture's bytes, are in the same memory.
    activations = 2000 * picture * max(job.work["batch"], 32) if uses_cpu(config) else 0
    return round((3000 + 4 * picture * job.work["pictures"] + activations) * attempt)
