"""A pretend CUDA device, which computes on the CPU and refuses what CUDA refuses.

It shows:
- tensors on two devices in one operation, or read by NumPy;
- a generator of the wrong device, and CUDA used after a fork;
- a wait for the card, also while a graph is recorded, and Python that a graph's replay would skip;
- BatchNorm's parameters at an address that cuDNN cannot read.

It knows no other rule of CUDA's. Nor can it show any time, the rounding, determinism or autocast of CUDA's
kernels, the memory that cuDNN and the allocator take, a full card, a driver, or streams side by side.

PRETEND_CARDS is the number of cards, and PRETEND_GB each one's memory. PRETEND_BUSY is the number of a card
that refuses all work, and PRETEND_T4 takes bfloat16 away.
"""

import contextlib
import gc
import os
from types import SimpleNamespace

import torch

from pretend_cuda import cards, graphs
from pretend_cuda.cards import card_named, state
from pretend_cuda.placement import Placement

COUNT = int(os.environ.get("PRETEND_CARDS", 1))
BYTES = round(1e9 * float(os.environ.get("PRETEND_GB", 16)))
CpuGenerator = torch.Generator


class Generator(CpuGenerator):
    def __new__(cls, device="cpu"):
        made = super().__new__(cls)
        made.card = card_named(device)
        return made

    def __init__(self, device="cpu"): ...


def is_available():
    cards.start()
    return True


def set_device(device):
    state.card = card_named(device)


@contextlib.contextmanager
def on_device(device):
    before = state.card
    set_device(device)
    try:
        yield
    finally:
        state.card = before


def bytes_in_use(*_):
    gc.collect()
    return state.bytes


def doing_nothing():
    """A new function each time, since torch._dynamo wants each of torch.cuda's to be an object of its own."""
    return lambda *_, **__: None


def install():
    stream = SimpleNamespace(wait_stream=doing_nothing(), is_capturing=lambda: state.is_capturing)
    stand_ins = {
        "is_available": is_available,
        "device_count": lambda: COUNT,
        "current_device": lambda: state.card,
        "set_device": set_device,
        "device": on_device,
        "get_device_name": lambda *_: "Pretend GPU",
        "get_device_properties": lambda *_: SimpleNamespace(total_memory=BYTES, major=9, minor=0),
        "is_bf16_supported": lambda **_: "PRETEND_T4" not in os.environ,
        "get_rng_state": lambda *_: torch.get_rng_state(),
        "mem_get_info": lambda *_: (BYTES - state.bytes, BYTES),
        "memory_reserved": bytes_in_use,
        "max_memory_reserved": lambda *_: state.peak_bytes,
        "max_memory_allocated": lambda *_: state.peak_bytes,
        "reset_peak_memory_stats": lambda *_: setattr(state, "peak_bytes", state.bytes),
        "get_sync_debug_mode": lambda: state.tells_of_waits,
        "set_sync_debug_mode": lambda mode: setattr(state, "tells_of_waits", mode),
        "Stream": lambda *_: stream,
        "current_stream": lambda *_: stream,
        "stream": lambda _: contextlib.nullcontext(),
        "is_current_stream_capturing": stream.is_capturing,
        "CUDAGraph": graphs.Graph,
        "graph": graphs.capturing,
    }
    for name in ("set_rng_state", "manual_seed_all", "empty_cache", "synchronize", "graph_pool_handle"):
        stand_ins[name] = doing_nothing()
    vars(torch.cuda).update(stand_ins)
    torch.accelerator.current_stream = lambda *_: stream
    torch.Generator = Generator

    start_autocast = torch.autocast.__init__

    def start_on_the_cpu(self, device_type, *arguments, **named):
        start_autocast(self, "cpu" if device_type == "cuda" else device_type, *arguments, **named)

    torch.autocast.__init__ = start_on_the_cpu
    torch._C._push_on_torch_function_stack(Placement())
