# What a job asks for: time, memory and a GPU.
from wcst.engine.estimate.resources import gpu_percent, megabytes, minutes


resource_scopes:
    gpu_turn="local",
    gpu_percent="local",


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


def where_models_run():
    cluster = study.cluster
    by_count = cluster.gpus and not re.search(r"\bgpu\b", cluster.gres or "")
    return without_model() | {
        "slurm_partition": cluster.partition or (None if cluster.gpus else cluster.cpu_partition),
        "constraint": cluster.constraint,
        "gres": cluster.gres,
        "gpu": cluster.gpus if by_count else 0,
        "gpu_model": by_count and cluster.gpu_type,
    }


def with_model(
    trained=None, scored=None, batch=0, of=subject, held=lambda subject: sum(subject.sizes), expected=None
):
    """Time, memory and a GPU, from functions that say how many pictures a `Subject` trains on and scores.

    `trained` is the most that it can take. Where runs stop early, `expected` is what they usually take.
    """
    count = lambda pictures: lambda wildcards: round(pictures(of(wildcards))) if pictures else 0
    asked = {
        "trained": count(trained),
        "trained_expected": count(expected or trained),
        "scored": count(scored),
        "mem_mb": lambda wildcards, attempt: megabytes(study, attempt, held(of(wildcards)), batch),
        "runtime": lambda wildcards: minutes(study, count(trained)(wildcards), count(scored)(wildcards)),
        # A group runs as many jobs at once as it has turns, and as fit into its GPU's memory.
        "gpu_turn": 1,
        "gpu_percent": study.cluster.gpus
        and (lambda wildcards, attempt: gpu_percent(study, attempt, held(of(wildcards)), batch)),
        "gpu_processes": int(study.compute.device != "cpu"),
    }
    return given(where_models_run() | asked)
