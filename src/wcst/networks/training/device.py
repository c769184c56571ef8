"""The device. It is a value: the code that uses it is the same everywhere."""

import logging
import os
from functools import cache
from typing import NamedTuple

import torch
from torch import nn

from wcst.errors import InputError, is_gpu_full
from wcst.networks.cards import may_have_gpu

Device = str | torch.device | None
_OTHER_BUILD = (
    "A build for CUDA 13 needs driver 580 or later and has no kernels for a V100; the one for CUDA 12.6 "
    "serves older drivers and cards (docs/gpus.md)."
)


class Problem(NamedTuple):
    """Why a GPU cannot be used."""

    text: str
    is_lasting: bool
    """This torch can never use the card, as opposed to not just now."""


class Found(NamedTuple):
    device: torch.device | None
    """Where a job would run, or None if it would fail."""
    problem: Problem | None = None


def find_device(wanted: Device = None) -> Found:
    """The one decision on where to run. Jobs, the planner and the doctor all go by it.

    `auto` or None is a GPU that works, and the CPU only if there is none that this torch could ever use.
    """
    if wanted not in (None, "auto"):
        device = torch.device(wanted)
        problem = _why_unusable(device) if device.type == "cuda" else None
        return Found(None, problem) if problem else Found(device)
    if not may_have_gpu():
        return Found(torch.device("cpu"))
    problems = []
    for card in ["cuda", *_all_cards()]:  # The first is torch's current card, which the caller may have set.
        problem = _why_unusable(card)
        if problem is None:
            return Found(torch.device(card))
        problems.append(problem)
    passing = [problem for problem in problems if not problem.is_lasting]
    return Found(None, passing[0]) if passing else Found(torch.device("cpu"), problems[0])


def choose_device(wanted: Device = None) -> torch.device:
    """CUDA when torch can use it, else the CPU. A GPU that was asked for and cannot be used is an error."""
    device, problem = find_device(wanted)
    if device is None:
        assert problem is not None
        raise InputError(
            f"This job cannot use its GPU: {problem.text} "
            "To work on CPUs instead, set `compute: {device: cpu}` and `cluster: {gpus: 0}`."
        )
    if problem:
        _warn_of_idle_card(problem.text)
    return device


def take_device(wanted: Device) -> torch.device:
    """`choose_device`, for a process of wcst's own. From then on a model's `.cuda()` means that card too."""
    device = choose_device(wanted)
    if device.type == "cuda" and device.index is not None:
        torch.cuda.set_device(device)
    return device


def cards_to_use() -> list[str]:
    """The cards to spread jobs over: those that work or, if none does just now, those that are only busy."""
    problems = {card: _why_unusable(card) for card in _all_cards()}
    working = [card for card, problem in problems.items() if problem is None]
    return working or [card for card, problem in problems.items() if problem and not problem.is_lasting]


def free_megabytes(card: str) -> int:
    """0 for a card that is too busy to tell."""
    try:
        return torch.cuda.mem_get_info(card)[0] // 10**6
    except RuntimeError:
        return 0


def _all_cards() -> list[str]:
    """By torch's names for them, which respect CUDA_VISIBLE_DEVICES."""
    return [f"cuda:{index}" for index in range(torch.cuda.device_count())]


def _why_unusable(device: Device) -> Problem | None:
    # cuBLAS reads this once, and needs it to be deterministic.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    try:
        torch.ones(1, device=device).add_(1).item()
    except (RuntimeError, AssertionError) as error:
        said = str(error).strip().splitlines()[0].rstrip(".")
        if "busy or unavailable" in said or is_gpu_full(error):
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
