"""The device. It is a value: the code that uses it is the same everywhere."""

import logging
import os
from functools import cache

import torch
from torch import nn

from wcst.cards import has_card
from wcst.errors import InputError

Device = str | torch.device | None
_OTHER_BUILD = (
    "A build for CUDA 13 needs driver 580 or later and has no kernels for a V100; the one for CUDA 12.6 "
    "serves older drivers and cards (docs/gpus.md)."
)


def choose_device(wanted: Device = None) -> torch.device:
    """CUDA when there is one, else the CPU. A GPU that was asked for and cannot be used is an error."""
    if wanted in (None, "auto"):
        wanted = "cuda" if torch.cuda.is_available() else "cpu"
        if wanted == "cpu" and has_card():
            _warn_of_idle_card()
    device = torch.device(wanted)
    if device.type == "cuda" and (cause := why_unusable(device)):
        raise InputError(
            f"This job cannot use its GPU: {cause} "
            "To work on CPUs instead, set `compute: {device: cpu}` and `cluster: {gpus: 0}`."
        )
    return device


def why_unusable(device: Device = "cuda") -> str | None:
    # cuBLAS reads this once, and needs it to be deterministic.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    try:
        torch.ones(1, device=device).add_(1)
    except (RuntimeError, AssertionError) as error:
        said = str(error).strip().splitlines()[0].rstrip(".")
        if "busy or unavailable" in said or "out of memory" in said:
            return f"{said}. Others are using it; if they are this study's, set cluster.jobs_per_gpu to 1."
        build = f"CUDA {torch.version.cuda}" if torch.version.cuda else "CPUs"
        return f"{said}. This torch is built for {build}. {_OTHER_BUILD}"
    return None


@cache
def _warn_of_idle_card() -> None:
    logging.getLogger("wcst").warning(
        f"warning: this runs on the CPU, although the machine has an NVIDIA card: {why_unusable()} "
        "If the CPU is what you want, choose the device `cpu`."
    )


def device_of(model: nn.Module) -> torch.device:
    return next(model.parameters(), torch.empty(0)).device
