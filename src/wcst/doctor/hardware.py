"""Whether torch can use this machine's GPU, and how much of it a training step takes."""

from typing import Any

import torch

from wcst.doctor.finding import Finding
from wcst.networks.cards import driver_version
from wcst.networks.loading.build import build_model
from wcst.networks.training.arithmetic import resolve_precision
from wcst.networks.training.device import find_device
from wcst.networks.training.loop import train
from wcst.networks.training.settings import TrainSettings


def usable_device(wanted: str) -> tuple[torch.device | None, Finding]:
    """The device that the study's jobs would run on, or None if they would fail."""
    software = f"torch {torch.__version__}"
    if driver := driver_version():
        software += f", driver {driver}"
    device, problem = find_device(wanted)
    if problem or device is None:
        assert problem is not None
        outcome = "fail" if device is None else "run on the CPU"
        text = f"the GPU cannot be used, so jobs would {outcome} ({software}): {problem.text}"
        return device, Finding("FAILS", "device", text)
    if device.type == "cpu":
        about = "the CPU, as compute.device says" if wanted == "cpu" else "the CPU, since there is no GPU"
    else:
        torch.cuda.set_device(device.index or 0)  # So that the rest of the trial uses this card too.
        about = f"{torch.cuda.get_device_name()} with {gigabytes():.0f} GB"
    has_bfloat16 = resolve_precision("auto", device) == "bfloat16"
    precision = "it has bfloat16" if has_bfloat16 else "it has no bfloat16"
    return device, Finding("ok", "device", f"{about}; {precision}. {software}.")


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
