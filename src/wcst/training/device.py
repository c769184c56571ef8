"""The device and the precision. Both are values: the code that uses them is the same everywhere."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from wcst.errors import InputError

Device = str | torch.device | None


def choose_device(wanted: Device = None) -> torch.device:
    """CUDA when there is one, else the CPU. A GPU that was asked for and cannot be used is an error."""
    if wanted in (None, "auto"):
        wanted = "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(wanted)
    if device.type == "cuda":
        # cuBLAS reads this once, and needs it to be deterministic.
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        try:
            torch.ones(1, device=device).add_(1)
        except (RuntimeError, AssertionError) as error:
            raise InputError(
                f"This job cannot use its GPU: {str(error).strip().splitlines()[0]} "
                "To work on CPUs instead, set `compute: {device: cpu}` and `cluster: {gpus: 0}`."
            ) from error
    return device


def device_of(model: nn.Module) -> torch.device:
    return next(model.parameters(), torch.empty(0)).device


def resolve_precision(precision: str, device: torch.device) -> str:
    if precision != "auto":
        return precision
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    return "bfloat16" if native else "float32"


@contextmanager
def arithmetic(*, tf32: bool = False, deterministic: bool = True) -> Iterator[None]:
    """Set a GPU's shortcuts for a block. TF32 is too coarse for small differences between losses."""
    cudnn, matmul = torch.backends.cudnn, torch.backends.cuda.matmul
    before = cudnn.allow_tf32, matmul.allow_tf32, cudnn.deterministic, cudnn.benchmark
    cudnn.allow_tf32 = matmul.allow_tf32 = tf32
    cudnn.deterministic, cudnn.benchmark = deterministic, not deterministic
    try:
        yield
    finally:
        cudnn.allow_tf32, matmul.allow_tf32, cudnn.deterministic, cudnn.benchmark = before


@contextmanager
def deterministic_algorithms(on: bool) -> Iterator[None]:
    if not on or torch.are_deterministic_algorithms_enabled():
        yield
        return
    torch.use_deterministic_algorithms(True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)
