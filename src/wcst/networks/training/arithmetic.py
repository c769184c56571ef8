"""How exact the arithmetic is within a block. The caller's own settings come back after it."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import torch

Value = TypeVar("Value")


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
    """Allow or forbid TF32, which is too coarse for small differences between losses.

    torch has older flags and newer ones for it, and refuses to read the older once the two disagree. So
    both are set.
    """
    backends: Any = torch.backends
    cudnn, onednn = backends.cudnn, backends.mkldnn
    wanted = dict.fromkeys((backends.cuda.matmul, cudnn.conv, cudnn.rnn), "tf32" if tf32 else "ieee")
    wanted |= dict.fromkeys((onednn.matmul, onednn.conv, onednn.rnn), "ieee")
    newer = {switch: switch.fp32_precision for switch in wanted}
    older = _read(lambda: cudnn.allow_tf32, True), _read(torch.get_float32_matmul_precision, "highest")
    choice = cudnn.deterministic, cudnn.benchmark

    cudnn.allow_tf32 = backends.cuda.matmul.allow_tf32 = tf32
    for switch, value in wanted.items():
        switch.fp32_precision = value
    cudnn.deterministic, cudnn.benchmark = deterministic, not deterministic
    try:
        yield
    finally:
        cudnn.deterministic, cudnn.benchmark = choice
        cudnn.allow_tf32 = older[0]
        torch.set_float32_matmul_precision(older[1])
        for switch, value in newer.items():
            switch.fp32_precision = "none"  # It may have had its value from a more general switch.
            if switch.fp32_precision != value:
                switch.fp32_precision = value


def _read(flag: Callable[[], Value], default: Value) -> Value:
    with suppress(RuntimeError):
        return flag()
    return default


@contextmanager
def deterministic_algorithms(on: bool, trial: Callable[[], object]) -> Iterator[None]:
    """Use deterministic kernels, for every operator that has one. `trial` takes a gradient, to find out."""
    if not on or torch.are_deterministic_algorithms_enabled():
        yield
        return
    torch.use_deterministic_algorithms(True)
    try:
        try:
            trial()
        except Exception as error:  # Any other will come again, where it is explained.
            if "deterministic implementation" in str(error):
                logging.getLogger("wcst").warning(
                    "an operator of this model has no deterministic kernel, so two runs may differ a little"
                )
                torch.use_deterministic_algorithms(True, warn_only=True)
        yield
    finally:
        torch.use_deterministic_algorithms(False)
