"""The device. It is a value: the code that uses it is the same everywhere."""

import logging
import os
from functools import cache
from typing import NamedTuple

import torch
from torch import nn

from wcst.errors import InputError
from wcst.networks.cards import has_nvidia_card

Device = str | torch.device | None
_OTHER_BUILD = (
    "A build for CUDA 13 needs driver 580 or later and has no kernels for a V100; the one for CUDA 12.6 "
    "serves older drivers and cards (docs/gpus.md)."
)


def choose_device(wanted: Device = None) -> torch.device:
    """CUDA when torch can use it, else the CPU. A GPU that was asked for and cannot be used is an error."""
    if wanted in (None, "auto"):
        if not torch.cuda.is_available() and not has_nvidia_card():
            return torch.device("cpu")
        problem = why_unusable()
        if problem and problem.is_lasting:
            _warn_of_idle_card(problem.text)
            return torch.device("cpu")
        wanted = "cuda"
    device = torch.device(wanted)
    if device.type == "cuda" and (problem := why_unusable(device)):
        raise InputError(
            f"This job cannot use its GPU: {problem.text} "
            "To work on CPUs instead, set `compute: {device: cpu}` and `cluster: {gpus: 0}`."
        )
    return device


class Problem(NamedTuple):
    text: str
    is_lasting: bool
    """This torch can never use the card, as opposed to not just now."""


def why_unusable(device: Device = "cuda") -> Problem | None:
    # cuBLAS reads this once, and needs it to be deterministic.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    try:
        torch.ones(1, device=device).add_(1)
    except (RuntimeError, AssertionError) as error:
        said = str(error).strip().splitlines()[0].rstrip(".")
        if "busy or unavailable" in said or "out of memory" in said:
            way_out = "Others are using it; if they are this study's, set cluster.jobs_per_gpu to 1."
            return Problem(f"{said}. {way_out}", is_lasting=False)
        if "forked subprocess" in said or "initialization error" in said:
            return Problem(f"{said}. If this job was forked, set compute.fork to false.", is_lasting=False)
        build = f"CUDA {torch.version.cuda}" if torch.version.cuda else "CPUs"
        return Problem(f"{said}. This torch is built for {build}. {_OTHER_BUILD}", is_lasting=True)
    return None


@cache
def _warn_of_idle_card(cause: str) -> None:
    logging.getLogger("wcst").warning(
        f"warning: this runs on the CPU, although the machine has a GPU: {cause} "
        "If the CPU is what you want, choose the device `cpu`."
    )


def device_of(model: nn.Module) -> torch.device:
    return next(model.parameters(), torch.empty(0)).device
