"""Whether torch can use this machine's GPU, and how much of it a training step takes."""

from typing import Any

import torch

from wcst.doctor.finding import Finding
from wcst.networks.cards import driver_version, has_nvidia_card
from wcst.networks.models.build import build_model
from wcst.networks.training.arithmetic import resolve_precision
from wcst.networks.training.device import why_unusable
from wcst.networks.training.loop import train
from wcst.networks.training.settings import TrainSettings


def usable_device(wanted: str) -> tuple[torch.device | None, Finding]:
    """The device that the study's jobs would run on, or None if they would fail."""
    software = f"torch {torch.__version__}" + (f", driver {driver}" if (driver := driver_version()) else "")
    cpu = torch.device("cpu")
    if wanted == "cpu" or (wanted == "auto" and not has_nvidia_card() and not torch.cuda.is_available()):
        why = "as compute.device says" if wanted == "cpu" else "since there is no GPU"
        return cpu, Finding("ok", "device", f"the CPU, {why}; {_bfloat16(cpu)}. {software}.")
    if problem := why_unusable():
        falls_back = wanted == "auto" and problem.is_lasting
        then = "run on the CPU" if falls_back else "fail"
        text = f"the GPU cannot be used, so jobs would {then} ({software}): {problem.text}"
        return cpu if falls_back else None, Finding("FAILS", "device", text)
    cuda = torch.device("cuda")
    about = f"{torch.cuda.get_device_name()} with {gigabytes():.0f} GB; {_bfloat16(cuda)}. {software}."
    return cuda, Finding("ok", "device", about)


def gigabytes() -> float:
    return torch.cuda.get_device_properties("cuda").total_memory / 1e9


def gigabytes_of_a_step(
    model: str, options: dict[str, Any], image_size: int, classes: int, batch: int, precision: Any
) -> float:
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    network = build_model(model, classes, image_size=image_size, **options)
    data = torch.randn(batch, 3, image_size, image_size), torch.arange(batch) % classes
    train(network, data, TrainSettings(2, batch, precision=precision), device="cuda")
    return torch.cuda.max_memory_reserved() / 1e9


def _bfloat16(device: torch.device) -> str:
    return f"it has {'no ' * (resolve_precision('auto', device) != 'bfloat16')}bfloat16"
