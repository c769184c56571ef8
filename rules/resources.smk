# What a job asks for: time, memory and a GPU.
from wcst.estimate.resources import megabytes, minutes


resource_scopes:
    gpu_turn="local",


def given(resources):
    return {name: value for name, value in resources.items() if value}


def without_model():
    cluster = study.cluster
    return given(
        {
            "mem_mb": lambda wildcards, attempt: megabytes(study, attempt),
            "runtime": minutes(study),
            "slurm_account": cluster.account,
            "slurm_partition": cluster.cpu_partition or cluster.partition,
            "constraint": None if cluster.cpu_partition else cluster.constraint,
            "qos": cluster.qos,
        }
    )


def with_model(trained=None, scored=None, batch=0, of=subject, held=lambda subject: sum(subject.sizes)):
    """Time, memory and a GPU, from functions that say how many pictures a `Subject` trains on and scores."""
    cluster = study.cluster
    work = {
        "trained": lambda wildcards: round(trained(of(wildcards))) if trained else 0,
        "scored": lambda wildcards: round(scored(of(wildcards))) if scored else 0,
    }
    by_count = cluster.gpus and not re.search(r"\bgpu\b", cluster.gres or "")
    asked = {
        "mem_mb": lambda wildcards, attempt: megabytes(study, attempt, held(of(wildcards)), batch),
        "runtime": lambda wildcards: minutes(study, *(count(wildcards) for count in work.values())),
        "slurm_partition": cluster.partition or (None if cluster.gpus else cluster.cpu_partition),
        "constraint": cluster.constraint,
        "gres": cluster.gres,
        "gpu": cluster.gpus if by_count else 0,
        "gpu_model": by_count and cluster.gpu_type,
        "gpu_turn": 1,  # The jobs of a group take turns on its GPU.
        "gpu_processes": int(study.compute.uses_local_gpu),
    }
    return given(without_model() | work | asked)
